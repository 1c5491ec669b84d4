//! 16 components, and a query for each.

#![no_std]
#![no_main]

ecs_target_benches::program! {
    queries = 16;
    C0 C1 C2 C3 C4 C5 C6 C7 C8 C9 C10 C11 C12 C13 C14 C15
}
