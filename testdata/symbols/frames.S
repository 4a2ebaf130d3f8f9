/* Three functions with known frames, for x86-64 and arm64: start calls outer, which calls leaf. */
#define FUNCTION(name) .globl name; .type name, %function; name: .cfi_startproc
#define END(name) .cfi_endproc; .size name, . - name

#ifdef __x86_64__
FUNCTION(leaf)
in_leaf:	ret
END(leaf)
FUNCTION(outer)
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	call leaf
in_outer:	ret
END(outer)
FUNCTION(_start)
	.cfi_undefined %rip
	call outer
in_start:
END(_start)
#else
FUNCTION(leaf)
in_leaf:	ret
END(leaf)
FUNCTION(outer)
	stp x29, x30, [sp, -16]!
	mov x29, sp
	.cfi_def_cfa x29, 16
	.cfi_offset x29, -16
	.cfi_offset x30, -8
	bl leaf
in_outer:	ret
END(outer)
FUNCTION(_start)
	.cfi_undefined x30
	bl outer
in_start:
END(_start)
#endif
