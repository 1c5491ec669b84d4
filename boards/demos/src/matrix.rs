//! A matrix of 5 × 5 LEDs whose wires are outputs. Each run of its schedule lights the next row.

use ecs_nostd::hal::{self, Health, Level, Output, Polarity};
use ecs_nostd::{
    Component, Has, Phase, Plugin, Query, Res, ResMut, Resource, Schedule, ScheduleError, Schema,
    World,
};
use embedded_hal::digital::OutputPin;

use crate::Error;

/// The time for which a row should be lit.
pub const ROW_US: u32 = 2_000;

/// Which LEDs are on, by row and column as they are seen.
pub type Picture = [[bool; 5]; 5];
/// The row's wire and the column's wire of each LED.
pub type Wiring = [[(u8, u8); 5]; 5];

/// Which wire an output is.
#[derive(Component, Clone, Copy)]
pub enum Wire {
    /// It is high to light its LEDs.
    Row(u8),
    /// It is low to light them.
    Column(u8),
}

/// What the matrix shows.
pub struct Matrix {
    /// Systems draw here.
    pub picture: Picture,
    wiring: Wiring,
    rows: u8,
    lit_row: u8,
}

/// A schema that lists [`Wire`], `Resource<Matrix>`, and the components of an output with the pin `P`.
pub trait MatrixSchema<P: 'static>:
    Schema + Has<Wire> + Has<Resource<Matrix>> + Has<Output<P>> + Has<Level> + Has<Health>
{
}

impl<P: 'static, S> MatrixSchema<P> for S where
    S: Schema + Has<Wire> + Has<Resource<Matrix>> + Has<Output<P>> + Has<Level> + Has<Health>
{
}

/// The pins of a matrix, as a plugin.
pub struct Leds<P, const ROWS: usize, const COLUMNS: usize> {
    /// The rows' wires, in order.
    pub rows: [P; ROWS],
    /// The columns' wires.
    pub columns: [P; COLUMNS],
    /// Where their LEDs are.
    pub wiring: Wiring,
}

impl<S: MatrixSchema<P>, P: OutputPin + 'static, const ROWS: usize, const COLUMNS: usize>
    Plugin<S, Error> for Leds<P, ROWS, COLUMNS>
{
    fn install(
        self,
        world: &mut World<S>,
        schedule: &mut Schedule<S, Error>,
    ) -> Result<(), ScheduleError> {
        world.insert_resource(Matrix {
            picture: Picture::default(),
            wiring: self.wiring,
            rows: ROWS as u8,
            lit_row: 0,
        });
        // Outputs are written in this order. So the old row goes off, then the columns change, and
        // then the new row comes on: otherwise other LEDs would glimmer.
        let columns = self.columns.into_iter().zip((0..).map(Wire::Column));
        let columns = columns.map(|(pin, wire)| (hal::output(pin, Polarity::ActiveLow), wire));
        let rows = self.rows.into_iter().zip((0..).map(Wire::Row));
        for wire in
            columns.chain(rows.map(|(pin, wire)| (hal::output(pin, Polarity::ActiveHigh), wire)))
        {
            world.spawn(wire).map_err(ecs_nostd::Error::from)?;
        }
        schedule
            .add("leave row", leave_row)?
            .in_phase(&Phase::FRAME_END);
        schedule
            .add_local("darken", hal::write_outputs::<P>)?
            .in_phase(&Phase::FRAME_END);
        schedule
            .add("enter row", enter_row)?
            .in_phase(&Phase::FRAME_END);
        schedule
            .add_local("light", hal::write_outputs::<P>)?
            .in_phase(&Phase::FRAME_END);
        Ok(())
    }
}

fn leave_row(mut wires: Query<(&Wire, &mut Level)>, mut matrix: ResMut<Matrix>) {
    matrix.lit_row = Some(matrix.lit_row + 1)
        .filter(|&row| row < matrix.rows)
        .unwrap_or(0);
    wires.for_each(|(wire, level)| level.0 &= matches!(wire, Wire::Column(_)));
}

fn enter_row(mut wires: Query<(&Wire, &mut Level)>, matrix: Res<Matrix>) {
    let leds = matrix
        .wiring
        .as_flattened()
        .iter()
        .zip(matrix.picture.as_flattened());
    let lit = leds.filter(|&(&(row, _), &is_on)| is_on && row == matrix.lit_row);
    let columns = lit.fold(0_u32, |columns, (&(_, column), _)| {
        columns | 1 << (column % 32)
    });
    wires.for_each(|(wire, level)| {
        level.0 = match *wire {
            Wire::Row(row) => row == matrix.lit_row,
            Wire::Column(column) => columns >> (column % 32) & 1 == 1,
        };
    });
}
