//! The desktop's side of the image `colony`. Either command then runs on, and prints a checksum.
//!
//! `colony save FILE` founds a colony, runs it and saves it, and `colony load FILE` loads one.

use std::error::Error;
use std::{env, fs};

use ecs_colony::{Ants, CONFIG, Life, SAVED, TICKS, found, lack};
use ecs_nostd::storage;

// Each archetype fits one chunk here, and the pools are larger.
storage! { static STORE: Ants, config = CONFIG.chunk_bytes(16 * 1024).chunks(20).entities(1000) }

fn main() -> Result<(), Box<dyn Error>> {
    let (world, mut life) = (&mut STORE.take()?, Life::new()?);
    match &env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [command, file] if command == "save" => {
            found(world, 2)?;
            life.run(world, TICKS)?;
            let mut bytes = vec![0; 1 << 16];
            let summary = SAVED.save(world, &mut bytes[..])?;
            fs::write(file, &bytes[..summary.bytes as usize])?;
        }
        [command, file] if command == "load" => drop(SAVED.load(world, &fs::read(file)?)?),
        _ => return Err("usage: colony save|load FILE".into()),
    }
    if let Some(kind) = lack(world) {
        return Err(format!("the snapshot lacks {kind}").into());
    }
    println!("{}", life.run(world, TICKS)?);
    Ok(world.check()?)
}
