#include <stdio.h>

#include "config.h"

int main(void)
{
	return puts("plockan " PLOCKAN_VERSION) < 0;
}
