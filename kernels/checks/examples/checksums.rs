//! Prints what `checksums.txt` should hold, by this build's results.

fn main() {
    ecs_kernels_checks::checksums(|kernel, format, checksum| {
        println!("{:08x} {kernel}<{format}>", checksum.unwrap());
    });
}
