/* The algorithm and its names are those of FIPS 180-4. */
#include "analyzer/render/html/sha256.h"

#include <string.h>

#define BLOCK_SIZE 64
#define LENGTH_SIZE 8

static const uint32_t round_constants[64] = {
	0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4,
	0xab1c5ed5, 0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe,
	0x9bdc06a7, 0xc19bf174, 0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f,
	0x4a7484aa, 0x5cb0a9dc, 0x76f988da, 0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7,
	0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967, 0x27b70a85, 0x2e1b2138, 0x4d2c6dfc,
	0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85, 0xa2bfe8a1, 0xa81a664b,
	0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070, 0x19a4c116,
	0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
	0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7,
	0xc67178f2,
};

static uint32_t rotate(uint32_t word, unsigned bits)
{
	return word >> bits | word << (32 - bits);
}

static void schedule(uint32_t w[64], const uint8_t block[BLOCK_SIZE])
{
	for (size_t t = 0; t < 16; t++, block += 4)
		w[t] = (uint32_t)block[0] << 24 | block[1] << 16 | block[2] << 8 | block[3];
	for (size_t t = 16; t < 64; t++) {
		uint32_t far = w[t - 15], near = w[t - 2];

		w[t] = w[t - 16] + (rotate(far, 7) ^ rotate(far, 18) ^ far >> 3) + w[t - 7] +
		       (rotate(near, 17) ^ rotate(near, 19) ^ near >> 10);
	}
}

static void add_block(uint32_t hash[8], const uint8_t block[BLOCK_SIZE])
{
	uint32_t w[64], v[8]; /* v is a to h */

	schedule(w, block);
	memcpy(v, hash, sizeof(v));
	for (size_t t = 0; t < 64; t++) {
		uint32_t a = v[0], e = v[4];
		uint32_t t1 = v[7] + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) +
			      ((e & v[5]) ^ (~e & v[6])) + round_constants[t] + w[t];
		uint32_t t2 = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) +
			      ((a & v[1]) ^ (a & v[2]) ^ (v[1] & v[2]));

		memmove(v + 1, v, sizeof(v) - sizeof(*v));
		v[4] += t1;
		v[0] = t1 + t2;
	}
	for (size_t i = 0; i < 8; i++)
		hash[i] += v[i];
}

static struct digest in_base64(const uint32_t hash[8])
{
	static const char alphabet[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	struct digest digest = { 0 };
	size_t used = 0;

	for (size_t first = 0; first < 256; first += 6) {
		unsigned digit = 0;

		for (size_t bit = first; bit < first + 6; bit++)
			digit = digit << 1 | (bit < 256 && hash[bit / 32] >> (31 - bit % 32) & 1);
		digest.base64[used++] = alphabet[digit];
	}
	digest.base64[used] = '=';
	return digest;
}

struct digest digest_of(const void *bytes, size_t size)
{
	uint32_t hash[8] = { 0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
			     0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19 };
	uint8_t tail[2 * BLOCK_SIZE] = { 0 };
	size_t rest = size % BLOCK_SIZE;
	size_t tail_size = rest < BLOCK_SIZE - LENGTH_SIZE ? BLOCK_SIZE : 2 * BLOCK_SIZE;

	for (size_t at = 0; at < size - rest; at += BLOCK_SIZE)
		add_block(hash, (const uint8_t *)bytes + at);
	memcpy(tail, (const uint8_t *)bytes + size - rest, rest);
	tail[rest] = 0x80;
	for (size_t i = 0; i < LENGTH_SIZE; i++)
		tail[tail_size - 1 - i] = (uint64_t)size * 8 >> 8 * i;
	for (size_t at = 0; at < tail_size; at += BLOCK_SIZE)
		add_block(hash, tail + at);
	return in_base64(hash);
}
