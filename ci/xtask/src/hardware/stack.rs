//! How much stack an image may need, from its machine code.
//!
//! Direct calls are followed exactly. A call through a pointer may reach any function whose address
//! is taken, so the estimate nests the deepest few of those, whether or not they can call each other.
//! Every interrupt handler comes on top.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context, Result, bail};

use crate::disassembly::{self, Function};
use crate::elf;

/// How many of the deepest functions that call through a pointer are nested.
const NESTED_CALLS: usize = 3;
/// What an exception pushes with the FPU's registers, and to align the stack.
const EXCEPTION_BYTES: u64 = 108;

/// Instructions that only read their first operand, unless it has a `!`.
const READS_FIRST: [&str; 5] = ["cmp", "ldm", "stm", "vldm", "vstm"];

/// One core's stack, in bytes.
#[derive(Clone, Copy)]
pub struct Stack {
    /// The estimate.
    pub need: u64,
    /// What the image sets aside.
    pub room: u64,
}

/// The stacks of an image.
pub struct Estimate {
    /// The one with the interrupts.
    pub first_core: Stack,
    /// If the image starts one.
    pub second_core: Option<Stack>,
}

/// What one function does to the stack.
#[derive(Debug, Default, PartialEq)]
struct Frame {
    bytes: u64,
    /// Where it calls or jumps to.
    targets: BTreeSet<u64>,
    calls_by_pointer: bool,
    /// The numbers that it builds from two halves, which may be addresses.
    constants: Vec<u64>,
}

/// The stack below a function's entry, by direct calls.
#[derive(Clone, Copy, Default)]
struct Depth {
    deepest: u64,
    /// At the deepest call through a pointer.
    at_pointer: Option<u64>,
}

struct Graph {
    frames: BTreeMap<u64, Frame>,
    depths: BTreeMap<u64, Depth>,
}

pub fn estimate(image: &Path) -> Result<Estimate> {
    let (words, symbols) = (elf::words(image)?, elf::symbols(image)?);
    let functions = disassembly::functions(image)?;
    let frames = functions.iter().map(|function| {
        let frame = frame(function, &words).with_context(|| format!("in `{}`", function.name))?;
        Ok((function.address, frame))
    });
    let mut graph = Graph {
        frames: frames.collect::<Result<_>>()?,
        depths: BTreeMap::new(),
    };

    let find = |end: &str| symbols.iter().find(|symbol| symbol.name.ends_with(end));
    let value = |name| elf::value_of(&symbols, name);
    let vectors = value("__vector_table")?..value("_stext")?;
    let (mut handlers, mut pointers) = (BTreeSet::new(), BTreeSet::new());
    let built = graph
        .frames
        .values()
        .flat_map(|frame| &frame.constants)
        .map(|&word| (u64::MAX, word));
    for (address, word) in words
        .iter()
        .map(|(&address, &word)| (address, word.into()))
        .chain(built)
    {
        if word & 1 == 1 && graph.frames.contains_key(&(word - 1)) {
            if vectors.contains(&address) {
                &mut handlers
            } else {
                &mut pointers
            }
            .insert(word - 1);
        }
    }
    let second_entry = find("::core1_startup").map(|symbol| symbol.value & !1);
    pointers.retain(|&pointer| Some(pointer) != second_entry);

    let nested = nested(
        pointers
            .into_iter()
            .map(|pointer| graph.depth(pointer))
            .collect(),
    );
    let mut need = |root| {
        let Depth {
            deepest,
            at_pointer,
        } = graph.depth(root);
        deepest.max(at_pointer.map_or(0, |depth| depth + nested))
    };
    let exceptions = handlers.len().saturating_sub(1) as u64 * EXCEPTION_BYTES;
    let first_core = Stack {
        need: handlers.into_iter().map(&mut need).sum::<u64>() + exceptions,
        room: value("_stack_start")? - value("_stack_end")?,
    };
    let second_core = second_entry.map(|entry| {
        let room = value("_second_stack_start")? - value("_second_stack_end")?;
        anyhow::Ok(Stack {
            need: need(entry),
            room,
        })
    });
    Ok(Estimate {
        first_core,
        second_core: second_core.transpose()?,
    })
}

/// The most that a call through a pointer may need, where no function is entered twice.
fn nested(mut targets: Vec<Depth>) -> u64 {
    targets.sort_by_key(|target| std::cmp::Reverse(target.at_pointer));
    let ending_in = |(last, innermost): (usize, &Depth)| {
        let others = targets.iter().enumerate().filter(|&(nth, _)| nth != last);
        let outer = others
            .take(NESTED_CALLS)
            .filter_map(|(_, target)| target.at_pointer);
        outer.sum::<u64>() + innermost.deepest
    };
    targets.iter().enumerate().map(ending_in).max().unwrap_or(0)
}

impl Graph {
    /// A call of a function that is already on the way, as from a panic to a panic, counts nothing.
    fn depth(&mut self, address: u64) -> Depth {
        let Some((&start, frame)) = self.frames.range(..=address).next_back() else {
            return Depth::default();
        };
        if let Some(&known) = self.depths.get(&start) {
            return known;
        }
        let (bytes, targets) = (frame.bytes, frame.targets.clone());
        let mut below = Depth {
            deepest: 0,
            at_pointer: frame.calls_by_pointer.then_some(0),
        };
        self.depths.insert(start, Depth::default());
        for target in targets {
            let Depth {
                deepest,
                at_pointer,
            } = self.depth(target);
            below = Depth {
                deepest: below.deepest.max(deepest),
                at_pointer: below.at_pointer.max(at_pointer),
            };
        }
        let depth = Depth {
            deepest: bytes + below.deepest,
            at_pointer: below.at_pointer.map(|depth| bytes + depth),
        };
        self.depths.insert(start, depth);
        depth
    }
}

/// Reads a function's instructions. One that moves `sp` in an unknown way is an error.
fn frame(function: &Function, words: &BTreeMap<u64, u32>) -> Result<Frame> {
    let mut frame = Frame::default();
    // What each register was last given by a load from the code, or by `movw`.
    let mut known = BTreeMap::new();
    let mut alignment = 0;
    // The linker's padding reads as this branch.
    let padding = function
        .instructions
        .iter()
        .rev()
        .take_while(|text| text.starts_with("bmi.n"))
        .count();
    for text in &function.instructions[..function.instructions.len() - padding] {
        let (code, remark) = text.split_once('@').unwrap_or((text, ""));
        let (mnemonic, operands) = code.split_once('\t').unwrap_or((code, ""));
        let mnemonic = mnemonic
            .trim()
            .trim_end_matches(".w")
            .trim_end_matches(".n");
        let list: Vec<&str> = operands.split(',').map(str::trim).collect();
        let number = list.last().and_then(|last| {
            last.strip_prefix('#')?
                .trim_end_matches([']', '!'])
                .parse::<i64>()
                .ok()
        });
        let address = |text: &str| {
            let word = text.split_once(" <")?.0.rsplit([' ', '(']).next()?;
            u64::from_str_radix(word, 16).ok()
        };
        match (mnemonic, &list[..], number) {
            ("push", ..) => frame.bytes += 4 * list.len() as u64,
            ("stmdb", ["sp!", registers @ ..], _) => frame.bytes += 4 * registers.len() as u64,
            ("vpush", ..) => frame.bytes += float_bytes(operands).context(text.clone())?,
            ("sub" | "subw", ["sp", ..], Some(bytes)) => frame.bytes += bytes.unsigned_abs(),
            ("str" | "strd", [.., "[sp", _], Some(bytes @ ..0))
                if operands.trim().ends_with('!') =>
            {
                frame.bytes += bytes.unsigned_abs();
            }
            (_, ["sp", ..], Some(_)) if mnemonic.starts_with("add") => {}
            ("add", ["sp", register], None) => {
                let step: u32 = *known.get(register).context(text.clone())?;
                frame.bytes += u64::from(step.cast_signed().min(0).unsigned_abs());
            }
            // It restores `sp` from the frame pointer, or aligns it as the instruction before says.
            ("mov", ["sp", _], None) => frame.bytes += alignment,
            (_, ["sp", ..], _) if !READS_FIRST.iter().any(|start| mnemonic.starts_with(start)) => {
                bail!("`{text}` moves the stack")
            }
            ("ldr", [register, "[pc", _], _) => {
                known.extend(address(remark).and_then(|at| Some((*register, *words.get(&at)?))));
            }
            ("movw", [register, _], Some(low)) => _ = known.insert(register, low as u32),
            ("movt", [register, _], Some(high)) => {
                let low = known.get(register).map(|&low| u64::from(low));
                frame
                    .constants
                    .extend(low.map(|low| (high as u64) << 16 | low));
            }
            (_, [register], _) if mnemonic.starts_with("blx") || mnemonic.starts_with("bx") => {
                frame.calls_by_pointer |= *register != "lr" || mnemonic.starts_with("blx");
            }
            _ if mnemonic.starts_with('b') => frame.targets.extend(address(operands)),
            _ => {}
        }
        alignment = match (mnemonic, number) {
            ("lsls" | "bfc", Some(bits @ ..12)) => 1 << bits,
            ("bic", Some(mask @ ..4096)) => mask.unsigned_abs() + 1,
            _ => 0,
        };
    }
    Ok(frame)
}

/// The size of a list such as `{d8-d11}`.
fn float_bytes(list: &str) -> Option<u64> {
    let list = list.trim().strip_prefix('{')?.strip_suffix('}')?;
    let (first, last) = list.split_once('-').unwrap_or((list, list));
    let [first, last] = [first, last].map(|name| name.get(1..)?.parse::<u64>().ok());
    Some((last? + 1 - first?) * if list.starts_with('d') { 8 } else { 4 })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(instructions: &[&str]) -> Result<Frame> {
        let instructions = instructions
            .iter()
            .map(|text| text.replacen(' ', "\t", 1))
            .collect();
        let function = Function {
            addresses: Vec::new(),
            name: String::new(),
            address: 0,
            instructions,
        };
        frame(&function, &[(0x40, -1000_i32 as u32), (0x44, 1000)].into())
    }

    #[test]
    fn every_way_to_take_stack_counts() {
        let cases: [(&[&str], u64); 7] = [
            (
                &[
                    "push {r4, r7, lr}",
                    "sub sp, #8",
                    "add sp, #8",
                    "pop {r4, r7, pc}",
                ],
                20,
            ),
            (
                &[
                    "stmdb sp!, {r8, r9}",
                    "str.w fp, [sp, #-4]!",
                    "str r0, [sp, #4]",
                ],
                12,
            ),
            (&["vpush {d8-d10}", "vpush {d8}"], 32),
            (&["sub.w sp, sp, #4096\t@ 0x1000", "subw sp, sp, #4"], 4100),
            (
                &[
                    "ldr r6, [pc, #8]\t@ (40 <f+0x40>)",
                    "add sp, r6",
                    "ldr r6, [pc, #8]\t@ (44 <f+0x44>)",
                    "add sp, r6",
                ],
                1000,
            ),
            (&["mov r4, sp", "bfc r4, #0, #6", "mov sp, r4"], 64),
            (&["subs r4, r7, #7", "mov sp, r4"], 0),
        ];
        for (instructions, bytes) in cases {
            assert_eq!(read(instructions).unwrap().bytes, bytes, "{instructions:?}");
        }
        assert!(read(&["sub.w sp, sp, r0"]).is_err() && read(&["add sp, r1"]).is_err());
    }

    #[test]
    fn calls_are_followed_and_those_by_pointer_are_nested() {
        let frames = [
            (
                0x100,
                &[
                    "sub sp, #8",
                    "bl 200 <g>",
                    "bne.w 300 <h>",
                    "b.n 104 <f+0x4>",
                ][..],
            ),
            (0x200, &["sub sp, #100", "bx lr"]),
            (0x300, &["sub sp, #20", "blx r3", "bl 100 <f>"]),
        ];
        let frames = frames
            .map(|(address, code)| (address, read(code).unwrap()))
            .into();
        let depth = Graph {
            frames,
            depths: BTreeMap::new(),
        }
        .depth(0x100);
        assert_eq!((depth.deepest, depth.at_pointer), (108, Some(28)));

        let target = |deepest, at_pointer| Depth {
            deepest,
            at_pointer,
        };
        assert_eq!(
            nested(vec![
                target(50, None),
                target(90, Some(30)),
                target(7, Some(7))
            ]),
            97
        );
    }
}
