//! What the model does with edges, and with the entities that they join.

use ecs_nostd::{ChildOf, Entity, Error, Pool};
use heapless::{Deque, Vec};

use crate::members::{Bulky, HomesOn, Needs, Owned, Part, RELATIONS, Tie, Under, name};
use crate::model::limits::MAX_EDGES;
use crate::model::{Model, Slot};

const EXCLUSIVE: [u8; 3] = [HomesOn::NUMBER, ChildOf::NUMBER, Under::NUMBER];
const HIERARCHIES: [u8; 2] = [ChildOf::NUMBER, Under::NUMBER];
const DESPAWN_SOURCES: [u8; 3] = [HomesOn::NUMBER, ChildOf::NUMBER, Needs::NUMBER];

#[derive(Clone, Copy, PartialEq)]
pub struct Edge {
    pub relation: u8,
    pub source: u8,
    pub target: u8,
}

/// Every edge, in each of its two orders.
#[derive(Clone, Default)]
pub struct Edges {
    /// In the order that their sources see, each with its data.
    pub by_age: Vec<(Edge, u8), MAX_EDGES>,
    /// In the order that their targets see.
    by_rank: Vec<Edge, MAX_EDGES>,
}

impl Edges {
    pub fn data(&self, edge: Edge) -> Option<u8> {
        let found = self.by_age.iter().find(|(other, _)| *other == edge);
        found.map(|&(_, byte)| byte)
    }

    pub fn targets(&self, relation: u8, slot: u8) -> impl Iterator<Item = u8> {
        let all = self.by_age.iter().map(|(edge, _)| edge);
        all.filter(move |edge| edge.source == slot && edge.relation == relation)
            .map(|edge| edge.target)
    }

    pub fn sources(&self, relation: u8, slot: u8) -> impl DoubleEndedIterator<Item = u8> {
        let all = self.by_rank.iter();
        all.filter(move |edge| edge.target == slot && edge.relation == relation)
            .map(|edge| edge.source)
    }

    /// `slot` and its ancestors.
    pub fn lineage(&self, relation: u8, slot: u8) -> impl Iterator<Item = u8> {
        core::iter::successors(Some(slot), move |&slot| self.targets(relation, slot).next())
    }

    /// `root` and its descendants, depth first.
    pub fn tree(&self, relation: u8, root: u8) -> Vec<u8, { MAX_EDGES + 1 }> {
        let (mut tree, mut stack) = (Vec::new(), Vec::<u8, { MAX_EDGES + 1 }>::from([root]));
        while let Some(slot) = stack.pop() {
            tree.extend([slot]);
            stack.extend(self.sources(relation, slot).rev());
        }
        tree
    }

    /// Moves an edge before `next` in the order of targets, or to the end.
    fn rank(&mut self, edge: Edge, next: Option<Edge>) {
        let ranks = &mut self.by_rank;
        ranks.retain(|&other| other != edge);
        let rank = ranks.iter().position(|&other| Some(other) == next);
        assert!(ranks.insert(rank.unwrap_or(ranks.len()), edge).is_ok());
    }

    fn remove(&mut self, goes: &dyn Fn(Edge) -> bool) {
        self.by_age.retain(|&(edge, _)| !goes(edge));
        self.by_rank.retain(|&edge| !goes(edge));
    }
}

/// Edges.
impl<const N: usize> Model<N> {
    fn edge(&self, relation: u8, source: Entity, target: Entity) -> Result<Edge, Error> {
        Ok(Edge {
            relation,
            source: self.find(source)?,
            target: self.find(target)?,
        })
    }

    fn existing_edge(&self, relation: u8, source: Entity, target: Entity) -> Result<Edge, Error> {
        let edge = self.edge(relation, source, target)?;
        let found = self.edges.data(edge).map(|_| edge);
        found.ok_or(Error::NotRelated(source))
    }

    fn add_edge(&mut self, edge: Edge, byte: u8) -> Result<(), Error> {
        let count = self.edges.by_age.len() + 1;
        self.limits.allow(Pool::Edges, count)?;
        self.edges.by_age.extend([(edge, byte)]);
        self.edges.by_rank.extend([edge]);
        self.peaks.edges = self.peaks.edges.max(count);
        Ok(())
    }

    pub fn relate(
        &mut self,
        (relation, byte): (u8, u8),
        [source, target]: [Entity; 2],
        sibling: Option<Entity>,
    ) -> Result<(), Error> {
        let edge = self.edge(relation, source, target)?;
        let next = sibling.map(|sibling| self.existing_edge(relation, sibling, target));
        let next = next.transpose()?;
        let is_above = |slot| slot == edge.source;
        if HIERARCHIES.contains(&relation)
            && self.edges.lineage(relation, edge.target).any(is_above)
        {
            return Err(Error::Cycle(source));
        }
        if let Some((_, data)) = self.edges.by_age.iter_mut().find(|it| it.0 == edge) {
            *data = byte;
        } else {
            if EXCLUSIVE.contains(&relation) {
                let is_old = |old: Edge| old.relation == relation && old.source == edge.source;
                self.edges.remove(&is_old);
            }
            self.add_edge(edge, byte)?;
        }
        if next.is_some_and(|next| next != edge) {
            self.edges.rank(edge, next);
        }
        Ok(())
    }

    pub fn unrelate(&mut self, relation: u8, [source, target]: [Entity; 2]) -> Result<u8, Error> {
        let edge = self.existing_edge(relation, source, target)?;
        let byte = self.edges.data(edge).expect("it exists");
        self.edges.remove(&|other| other == edge);
        Ok(byte)
    }
}

/// What follows edges.
impl<const N: usize> Model<N> {
    /// Despawns `slots` in order, then what they take along, and returns the number of all.
    pub fn despawn(&mut self, slots: &[u8]) -> usize {
        let (before, mut queue) = (self.len(), Deque::<u8, N>::new());
        let enqueue = |queue: &mut Deque<u8, N>, slot| {
            if !queue.iter().any(|&queued| queued == slot) {
                queue.push_back(slot).expect("each is there once");
            }
        };
        slots.iter().for_each(|&slot| enqueue(&mut queue, slot));
        while let Some(slot) = queue.pop_front() {
            for relation in (0..RELATIONS as u8).filter(|it| DESPAWN_SOURCES.contains(it)) {
                let sources = self.edges.sources(relation, slot);
                for source in sources.filter(|&source| source != slot) {
                    enqueue(&mut queue, source);
                }
            }
            self.edges
                .remove(&|edge| edge.source == slot || edge.target == slot);
            self.release(slot);
        }
        before - self.len()
    }

    pub fn set_prefab(&mut self, root: u8, prefab: bool) {
        for slot in self.edges.tree(ChildOf::NUMBER, root) {
            self[slot].prefab = prefab;
            self.stamp(slot, self[slot].key.set);
        }
    }

    /// Makes `count` copies of a tree, and returns their roots. It may fail halfway.
    pub fn instantiate(&mut self, root: u8, count: usize) -> Result<Vec<u8, N>, Error> {
        let tree = self.edges.tree(ChildOf::NUMBER, root);
        if tree.iter().any(|&slot| self[slot].has(Bulky::KIND)) {
            return Err(Error::NotClone(name(Bulky::KIND)));
        }
        let entities = self.taken() + count * tree.len();
        self.limits.allow(Pool::Entities, entities)?;

        // A lack of chunks outranks one of edges, even if a later copy meets it.
        let (mut roots, mut edges_fit) = (Vec::new(), Ok(()));
        for _ in 0..count {
            let mut copies = Vec::<u8, N>::new();
            for &slot in &tree {
                let prefab = false;
                copies.extend([self.create(Slot {
                    prefab,
                    ..self[slot]
                })?]);
                self.clones += usize::from(self[slot].has(Owned::KIND));
            }
            let copy_of = |slot| {
                let place = tree.iter().position(|&original| original == slot);
                place.map_or(slot, |place| copies[place])
            };
            for (&slot, &source) in tree.iter().zip(&copies) {
                if let Ok(aim) = self.find(self[slot].aim) {
                    self[source].aim = self.entity(copy_of(aim));
                }
                for (edge, byte) in self.edges.by_age.clone() {
                    if edge.source == slot {
                        let target = copy_of(edge.target);
                        let copy = Edge {
                            source,
                            target,
                            ..edge
                        };
                        edges_fit = edges_fit.and(self.add_edge(copy, byte));
                    }
                }
            }
            // Within the tree, the sources of a copy have the order of the original's.
            for edge in self.edges.by_rank.clone() {
                let (source, target) = (copy_of(edge.source), copy_of(edge.target));
                if source != edge.source && target != edge.target && edges_fit.is_ok() {
                    self.edges.rank(
                        Edge {
                            source,
                            target,
                            ..edge
                        },
                        None,
                    );
                }
            }
            roots.extend([copies[0]]);
        }
        edges_fit.map(|()| roots)
    }
}
