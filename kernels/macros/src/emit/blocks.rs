//! Gives scalar code its branches back. The selections on one condition become one `if`, with the work that
//! only one side needs inside it. What a column holds already is not stored.

use crate::program::{Op, Program, Value};

/// What is done in order.
pub type Block = Vec<Statement>;

pub enum Statement {
    Node(Value),
    /// Writes a value to a column.
    Store(usize, Value),
    Branch(Branch),
}

pub struct Branch {
    pub condition: Value,
    /// How many of the condition's uses it stands for.
    pub uses: usize,
    /// The selections, conjunctions and disjunctions that it decides.
    pub values: Vec<Value>,
    pub sides: [Block; 2],
}

/// A node of the program, or a part of a store that has been divided by its selections.
#[derive(Clone, Copy)]
enum Task {
    Node,
    Store(usize, Value),
    /// A condition, and the task of each side.
    Choice(Value, [Option<usize>; 2]),
}

/// The choices on one condition in one block.
struct Group {
    condition: Value,
    members: Vec<usize>,
    place: Place,
}

/// The groups round a task, from the outermost, each with its side.
type Place = Vec<(usize, usize)>;

struct Planner<'a> {
    program: &'a Program,
    /// First one for each node.
    tasks: Vec<Task>,
    /// Of each task that is needed.
    places: Vec<Option<Place>>,
    users: Vec<Vec<usize>>,
    groups: Vec<Group>,
    group_of: Vec<Option<usize>>,
    is_done: Vec<bool>,
}

pub fn blocks(program: &Program) -> Block {
    let task = |node: &crate::program::Node| match (node.op, &node.inputs[..]) {
        (Op::Select, &[condition, yes, no]) => Task::Choice(condition, [Some(yes), Some(no)]),
        (Op::And, &[left, right]) => Task::Choice(left, [Some(right), None]),
        (Op::Or, &[left, right]) => Task::Choice(left, [None, Some(right)]),
        _ => Task::Node,
    };
    let (mut tasks, uses, mut roots): (Vec<Task>, _, _) = (
        program.nodes.iter().map(task).collect(),
        program.uses(),
        Vec::new(),
    );
    for (value, node) in program
        .nodes
        .iter()
        .enumerate()
        .filter(|(_, node)| node.op.is_effect())
    {
        roots.extend(match node.op {
            Op::Store(column) => divided(program, &uses, &mut tasks, column, node.inputs[0]),
            _ => Some(value),
        });
    }
    let count = tasks.len();
    let mut planner = Planner {
        program,
        tasks,
        places: (0..count)
            .map(|task| roots.contains(&task).then(Place::new))
            .collect(),
        users: vec![Vec::new(); count],
        groups: Vec::new(),
        group_of: vec![None; count],
        is_done: vec![false; count],
    };
    (0..count).rev().for_each(|task| planner.place(task));
    planner.block(&Place::new())
}

/// The task that stores `value`, unless the column has it already.
fn divided(
    program: &Program,
    uses: &[usize],
    tasks: &mut Vec<Task>,
    column: usize,
    value: Value,
) -> Option<usize> {
    let task = match (program[value].op, &program[value].inputs[..]) {
        (Op::Load(loaded), _) if loaded == column => return None,
        (Op::Select, &[condition, yes, no]) if uses[value] == 1 => {
            let before = tasks.len();
            let sides = [yes, no].map(|side| divided(program, uses, tasks, column, side));
            if sides
                .iter()
                .all(|side| side.is_some_and(|side| matches!(tasks[side], Task::Store(..))))
            {
                tasks.truncate(before);
                Task::Store(column, value)
            } else {
                Task::Choice(condition, sides)
            }
        }
        _ => Task::Store(column, value),
    };
    tasks.push(task);
    Some(tasks.len() - 1)
}

impl Planner<'_> {
    /// What a task needs, each with the side of it that does.
    fn inputs(&self, task: usize) -> Vec<(usize, Option<usize>)> {
        match self.tasks[task] {
            Task::Node => self.program[task]
                .inputs
                .iter()
                .map(|&input| (input, None))
                .collect(),
            Task::Store(_, value) => vec![(value, None)],
            Task::Choice(condition, sides) => {
                let sides = sides
                    .into_iter()
                    .enumerate()
                    .filter_map(|(side, input)| Some((input?, Some(side))));
                [(condition, None)].into_iter().chain(sides).collect()
            }
        }
    }

    /// Whether it comes before all else. A column's old value must, since a branch may store the new one.
    fn is_first(&self, task: usize) -> bool {
        self.program
            .nodes
            .get(task)
            .is_some_and(|node| match node.op {
                Op::Load(column) => self.program.has(|op| op == Op::Store(column)),
                _ => node.is_invariant && node.inputs.is_empty(),
            })
    }

    /// Puts a task's inputs in the innermost block that has all their users so far.
    fn place(&mut self, task: usize) {
        let Some(place) = self.places[task].clone() else {
            return;
        };
        if let Task::Choice(condition, _) = self.tasks[task] {
            let suits = |group: &Group| {
                (group.condition, &group.place) == (condition, &place) && !self.feeds(task, group)
            };
            let group = self
                .groups
                .iter()
                .position(suits)
                .unwrap_or(self.groups.len());
            if group == self.groups.len() {
                self.groups.push(Group {
                    condition,
                    members: Vec::new(),
                    place: place.clone(),
                });
            }
            self.groups[group].members.push(task);
            self.group_of[task] = Some(group);
        }
        for (input, side) in self.inputs(task) {
            let mut wanted = place.clone();
            wanted.extend(self.group_of[task].zip(side));
            if self.is_first(input) {
                wanted.clear();
            }
            let shared = self.places[input].get_or_insert_with(|| wanted.clone());
            shared.truncate(
                shared
                    .iter()
                    .zip(&wanted)
                    .take_while(|(a, b)| a == b)
                    .count(),
            );
            self.users[input].push(task);
        }
    }

    /// Whether the group has to wait for the task.
    fn feeds(&self, task: usize, group: &Group) -> bool {
        let (mut open, mut is_seen) = (vec![task], vec![false; self.tasks.len()]);
        while let Some(next) = open.pop() {
            if !std::mem::replace(&mut is_seen[next], true) {
                open.extend(&self.users[next]);
                open.extend(
                    self.group_of[next]
                        .iter()
                        .flat_map(|&own| &self.groups[own].members),
                );
            }
        }
        group.members.iter().any(|&member| is_seen[member])
    }

    fn block(&mut self, place: &Place) -> Block {
        let is_here = |task: &usize| self.places[*task].as_ref() == Some(place);
        let mut tasks: Vec<usize> = (0..self.tasks.len()).filter(is_here).collect();
        // A test's bit is the value of the block.
        tasks.sort_by_key(|&task| {
            (
                !self.is_first(task),
                self.program
                    .nodes
                    .get(task)
                    .is_some_and(|node| node.op == Op::Test),
            )
        });
        let mut block = Block::new();
        tasks
            .into_iter()
            .for_each(|task| self.add(task, place, &mut block));
        block
    }

    /// Adds a task of this place, or its whole group, after what that needs.
    fn add(&mut self, task: usize, place: &Place, block: &mut Block) {
        if self.is_done[task] || self.places[task].as_ref() != Some(place) {
            return;
        }
        let group = self.group_of[task];
        let members = group.map_or(vec![task], |group| self.groups[group].members.clone());
        members
            .iter()
            .for_each(|&member| self.is_done[member] = true);
        let is_inside = |other: &usize| {
            let next = self.places[*other]
                .as_ref()
                .and_then(|own| own.get(place.len()));
            next.is_some_and(|&(own, _)| Some(own) == group)
        };
        let all = (0..self.tasks.len())
            .filter(is_inside)
            .chain(members.iter().copied());
        let mut needed: Vec<usize> = all
            .flat_map(|each| self.inputs(each))
            .map(|(input, _)| input)
            .collect();
        needed.sort_unstable();
        needed
            .into_iter()
            .for_each(|input| self.add(input, place, block));
        block.push(match (self.tasks[task], group) {
            (Task::Choice(condition, _), Some(group)) => {
                let sides = [0, 1].map(|side| self.block(&[&place[..], &[(group, side)]].concat()));
                let uses = members.len();
                let values = members
                    .into_iter()
                    .rev()
                    .filter(|&member| member < self.program.nodes.len());
                Statement::Branch(Branch {
                    condition,
                    uses,
                    values: values.collect(),
                    sides,
                })
            }
            (Task::Store(column, value), _) => Statement::Store(column, value),
            _ => Statement::Node(task),
        });
    }
}

/// The sum of each node's `cost` in a block, if each side of a branch is taken half of the time.
pub fn total(block: &Block, cost: &dyn Fn(Value) -> usize) -> f32 {
    let each = block.iter().map(|statement| match statement {
        Statement::Node(value) => cost(*value) as f32,
        Statement::Store(..) => 1.0,
        Statement::Branch(Branch { sides, .. }) => {
            1.0 + sides
                .iter()
                .map(|side| 0.5 * total(side, cost))
                .sum::<f32>()
        }
    });
    each.sum()
}

/// How many operations lie within branches.
pub fn skippable(program: &Program) -> usize {
    fn count(block: &Block, program: &Program, is_inside: bool) -> usize {
        let each = block.iter().map(|statement| match statement {
            Statement::Node(value) => usize::from(is_inside && !program[*value].inputs.is_empty()),
            Statement::Store(..) => 0,
            Statement::Branch(Branch { sides, .. }) => {
                sides.iter().map(|side| count(side, program, true)).sum()
            }
        });
        each.sum()
    }
    count(&blocks(program), program, false)
}
