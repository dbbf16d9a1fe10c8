// Package bench times skep's commands beside their peers, in one run on real
// servers. Run it with "make bench"; SKEP_BENCH_SCALE multiplies the sizes.
package bench
