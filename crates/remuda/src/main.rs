//! The `remuda` command line.

/// A run makes and drops millions of small values on several threads. This allocator is built for that.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    remuda::__main()
}
