//! The command line.

use std::io::{self, IsTerminal, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};
use signal_hook::consts::TERM_SIGNALS;
use signal_hook::flag;

use crate::client::{Client, Patience};
use crate::error::unable;
use crate::file::Saves;
use crate::model::{Owner, Query, Traced};
use crate::output::Output;
use crate::select::{Selection, Who};
use crate::{Device, Error, Source, commands, diff, link, view};

const EXAMPLES: &str = "\
An ID is a slot such as 7, a handle such as 7v3, or a value that one entity has, such as RadioId=42.

Examples:
  ecs-inspect --serial /dev/ttyUSB0
  ecs-inspect --serial COM3 entities --with Position --without Frozen
  ecs-inspect --serial COM3 table RadioId --where 'Volt.0 > 4200' --sort Volt.0
  ecs-inspect --serial COM3 set 7 Position.x -1.5
  ecs-inspect --file world.ecs --json entity 7";

/// Shows and edits a world of ecs-nostd on a running device, or in a snapshot.
#[derive(Debug, Parser)]
#[command(name = "ecs-inspect", version, after_help = EXAMPLES, arg_required_else_help = true)]
pub struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// Prints JSON, for scripts
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    origin: Origin,
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Source")]
struct Origin {
    /// A device on this serial port
    #[arg(long, global = true, value_name = "PORT")]
    serial: Option<PathBuf>,
    /// A device at this TCP address
    #[arg(long, global = true, value_name = "HOST:PORT")]
    socket: Option<String>,
    /// A snapshot in this file, or an image of the flash that holds saves
    #[arg(long, global = true, value_name = "FILE")]
    file: Option<PathBuf>,
    /// One of the saves of that image, from 1 for the newest [default: 1]
    #[arg(long, global = true, value_name = "N")]
    save: Option<NonZeroUsize>,
    /// The rate of the serial port [default: 115200]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    baud: Option<u32>,
    /// One of the device's worlds [default: the first]
    #[arg(long, global = true, value_name = "NAME")]
    world: Option<String>,
    /// How long to wait for each reply of the device, and for each step
    #[arg(long, global = true, value_name = "SECONDS", default_value = "5", value_parser = seconds)]
    timeout: Duration,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text
        .parse()
        .ok()
        .filter(|seconds| (0.001..=86_400.0).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or("write seconds from 0.001 to 86400")
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Opens the live view, which is the default on a terminal
    View,
    #[command(flatten)]
    Print(Printing),
    /// Lists the saves of an image of flash
    Saves,
    /// Shows what has changed since another save
    Diff {
        /// The file that has it [default: that of --file]
        #[arg(value_name = "FILE")]
        earlier: Option<PathBuf>,
        /// Its number there [default: the newest of another file, or the one before in the same]
        #[arg(long, value_name = "N")]
        since: Option<NonZeroUsize>,
    },
}

/// The commands that print and end.
#[derive(Debug, Subcommand)]
pub(crate) enum Printing {
    /// Shows what has failed or overflowed, the time of each system, and each peak
    Health,
    /// Lists the worlds
    Worlds,
    /// Shows the use, the peak and the limit of each pool
    Memory,
    /// Lists the archetypes, and how full their chunks are
    Archetypes,
    /// Lists the entities that pass a query
    Entities(Query),
    /// Shows fields of many entities, filtered and sorted by their values
    Table {
        #[command(flatten)]
        selection: Selection,
        /// Prints CSV
        #[arg(long)]
        csv: bool,
    },
    /// Shows each entity below its parent
    Tree {
        #[command(flatten)]
        selection: Selection,
        /// The relation from a child to its parent
        #[arg(long, value_name = "RELATION", default_value = "ChildOf")]
        by: String,
    },
    /// Shows fields over time, until Ctrl-C
    Plot {
        /// An entity, or the word `resource`
        #[arg(value_name = "ID")]
        owner: Owner<Who>,
        /// As `entity` shows them
        #[arg(value_name = "PATH", required = true, value_delimiter = ',')]
        paths: Vec<String>,
        /// The time between two samples
        #[arg(long, value_name = "SECONDS", default_value = "0.2", value_parser = seconds)]
        interval: Duration,
        /// Ends after so many samples
        #[arg(long, value_name = "N")]
        count: Option<NonZeroUsize>,
        /// Prints CSV
        #[arg(long)]
        csv: bool,
    },
    /// Shows an entity's fields and relations, and selects it on the device
    Entity {
        id: Who,
        /// Shows it again whenever it has changed, until Ctrl-C
        #[arg(long)]
        watch: bool,
        /// The time between two looks at it
        #[arg(long, value_name = "SECONDS", default_value = "0.2", value_parser = seconds, requires = "watch")]
        interval: Duration,
    },
    /// Shows the resources
    Resources,
    /// Lists the systems, with their access and timings
    Systems,
    /// Prints the schedule as Graphviz DOT
    Dot,
    /// Sets a field, a component, the data of an edge or a resource
    Set {
        /// An entity, or the word `resource`
        #[arg(value_name = "ID")]
        owner: Owner<Who>,
        /// As `entity` shows it: Position.x, Position, Route.2, or for an edge Likes:7.amount
        path: String,
        /// JSON. A string, a variant or a handle needs no quotes
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Spawns an entity with components that the firmware lists as insertable
    Spawn {
        /// Such as Health=9, or the name alone of a tag
        #[arg(value_name = "COMPONENT=VALUE", required = true)]
        components: Vec<String>,
    },
    /// Despawns an entity
    Despawn { id: Who },
    /// Gives an entity components that the firmware lists as insertable
    Insert {
        id: Who,
        /// Such as Health=9, or the name alone of a tag
        #[arg(value_name = "COMPONENT=VALUE", required = true)]
        components: Vec<String>,
    },
    /// Takes such a component from an entity
    Remove { id: Who, component: String },
    /// Enables an entity, or one of its components
    Enable { id: Who, component: Option<String> },
    /// Disables an entity, or one of its components
    Disable { id: Who, component: Option<String> },
    /// Shows whether the device runs, and what it allows
    Status,
    /// Holds the device's ticks
    Pause(Outlast),
    /// Runs until a field meets a condition or a system fails, and pauses there
    Break {
        /// An ID and a condition, such as 7 'Volt.0 > 4200'; or `failure`, with or without a system's name
        #[arg(value_name = "WHAT", required = true, allow_negative_numbers = true)]
        words: Vec<String>,
        #[command(flatten)]
        outlast: Outlast,
    },
    /// Lets the ticks run
    Resume,
    /// Runs some ticks, and returns when the device is paused after them
    Step {
        #[arg(value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
        count: u32,
        #[command(flatten)]
        outlast: Outlast,
    },
    /// Tells the firmware which entity is looked at, or without an ID that none is
    Select { id: Option<Who> },
    /// Traces the changes of an entity, or of a range of them, to the firmware's log
    Trace {
        /// An entity, slots such as 4..8 or 4..=7, or `off`
        #[arg(value_name = "ID|RANGE|off")]
        traced: Traced,
    },
    /// Saves a snapshot, as JSON if the name ends in .json
    Save {
        #[arg(value_name = "FILE")]
        path: PathBuf,
    },
}

#[derive(Clone, Copy, Debug, clap::Args)]
pub(crate) struct Outlast {
    /// About how long the pause lasts after the last command, before the device runs again by itself [default: 60]
    #[arg(long = "for", value_name = "SECONDS", value_parser = seconds)]
    pub given: Option<Duration>,
}

impl Outlast {
    pub fn time(self) -> Duration {
        self.given.unwrap_or(Duration::from_secs(60))
    }
}

impl Origin {
    fn number(&self) -> usize {
        self.save.map_or(1, NonZeroUsize::get)
    }

    /// `world` takes the place of the one given.
    fn open(&self, patience: &Patience, world: Option<&str>) -> Result<Box<dyn Source>, Error> {
        let link = match (&self.serial, &self.socket, &self.file) {
            (Some(port), None, None) => link::serial(port, self.baud.unwrap_or(115_200))?,
            (None, Some(address), None) => link::socket(address, self.timeout)?,
            (None, None, Some(path)) => {
                return Ok(Box::new(Saves::read(path)?.open(self.number())?));
            }
            _ => unable!("{ONE_SOURCE}"),
        };
        let client = Client::new(link, patience.clone());
        Ok(Box::new(Device::connect(
            client,
            world.or(self.world.as_deref()),
        )?))
    }
}

const ONE_SOURCE: &str = "give exactly one of --serial, --socket and --file";

impl Arguments {
    /// Those of this process. It exits after `--help`, and with status 2 after a mistake.
    pub fn from_process() -> Self {
        let arguments = Self::parse();
        if let Some(mistake) = arguments.mistake() {
            Self::command()
                .error(ErrorKind::ArgumentConflict, mistake)
                .exit();
        }
        arguments
    }

    /// Clap cannot relate options that may come on either side of a subcommand.
    fn mistake(&self) -> Option<&'static str> {
        let Origin {
            serial,
            socket,
            file,
            baud,
            world,
            save,
            ..
        } = &self.origin;
        let sources = [serial.is_some(), socket.is_some(), file.is_some()];
        let is_live = matches!(self.command, None | Some(Command::View));
        let rules = [
            (
                sources.into_iter().filter(|&is_given| is_given).count() != 1,
                ONE_SOURCE,
            ),
            (baud.is_some() && serial.is_none(), "--baud is for --serial"),
            (save.is_some() && file.is_none(), "--save is for --file"),
            (
                self.json
                    && matches!(
                        self.command,
                        Some(Command::Print(
                            Printing::Table { csv: true, .. } | Printing::Plot { csv: true, .. }
                        ))
                    ),
                "give --json or --csv, not both",
            ),
            (
                world.is_some() && file.is_some(),
                "--world is for a device: a snapshot has one world",
            ),
            (
                is_live && self.json,
                "--json needs a command, such as `entities`",
            ),
            (
                is_live && !(io::stdin().is_terminal() && io::stdout().is_terminal()),
                "the live view needs a terminal: give a command, such as `entities`",
            ),
        ];
        rules
            .into_iter()
            .find_map(|(is_broken, rule)| is_broken.then_some(rule))
    }

    /// Does what they say. Where there is something to put back, it takes the process's signals.
    ///
    /// # Errors
    ///
    /// Whatever has kept it from that.
    pub fn run(self, out: &mut dyn Write) -> Result<(), Error> {
        let patience = Patience::new(self.origin.timeout);
        if let Some(Command::Saves) = self.command {
            let Some(path) = &self.origin.file else {
                unable!("`saves` takes --file, with an image of the device's flash");
            };
            return Output::new(out, self.json).show(&Saves::read(path)?.list()[..]);
        }
        let mut source = self.origin.open(&patience, None)?;
        // The first signal lets a device be resumed, a draft be removed and the terminal be restored.
        // A second ends the process.
        let take_signals = || {
            let taken = TERM_SIGNALS.iter().try_for_each(|&signal| {
                flag::register_conditional_default(signal, patience.interrupt.clone())?;
                flag::register(signal, patience.interrupt.clone()).map(drop)
            });
            taken.map_err(Error::io("handle signals"))
        };
        match self.command {
            Some(Command::Print(command)) => {
                if matches!(
                    command,
                    Printing::Break { .. }
                        | Printing::Spawn { .. }
                        | Printing::Insert { .. }
                        | Printing::Save { .. }
                ) {
                    take_signals()?;
                }
                commands::run(command, &mut *source, &mut Output::new(out, self.json))
            }
            Some(Command::Diff { earlier, since }) => {
                let (path, usual) = match (&earlier, &self.origin.file) {
                    (Some(path), _) => (path, 1),
                    (None, Some(path)) => (path, self.origin.number().saturating_add(1)),
                    (None, None) => unable!("give the file to compare the device with"),
                };
                let mut earlier =
                    Saves::read(path)?.open(since.map_or(usual, NonZeroUsize::get))?;
                Output::new(out, self.json)
                    .show(&diff::differences([&mut earlier, &mut *source])?[..])
            }
            Some(Command::View | Command::Saves) | None => {
                take_signals()?;
                let interrupt = patience.interrupt.clone();
                let reopen = move |world: &str| self.origin.open(&patience, Some(world));
                view::run(view::Session::new(source, Box::new(reopen)), &interrupt)
            }
        }
    }
}
