use ecs_nostd::*;

fn job_and_caller(cores: &mut dyn Dispatch, mut level: u8) {
    job(&mut level, |level| *level += 1).run_while(cores, || level);
}

fn captured_by_a_step(cores: &mut dyn Dispatch, mut level: u8) {
    job(&mut (), |_| ())
        .then(|_| level += 1)
        .run_while(cores, || level += 1);
}

fn loop_and_itself(cores: &mut dyn Dispatch, mut sum: usize) {
    par_range(0..9).for_each(cores, |_, index| sum += index);
}

fn slice_and_its_neighbours(cores: &mut dyn Dispatch, levels: &mut [u8]) {
    par_slice(levels).for_each(cores, |_, _, level| *level = levels[0]);
}

fn dispatcher_twice(cores: &mut dyn Dispatch) {
    job(&mut (), |_| ()).run_while(cores, || par_range(0..9).for_each(cores, |_, _| ()));
}

fn main() {}
