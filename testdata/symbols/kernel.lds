/* The markers of a kernel, around kernel.c. */
SECTIONS {
	. = 0xffffffff81000000;
	.text : { _text = .; . += 64; *(.text*) _etext = .; }
	. = ALIGN(4096);
	.notes : { *(.note.gnu.build-id) }
	.data : { *(.data*) _edata = .; _end = .; }
}
