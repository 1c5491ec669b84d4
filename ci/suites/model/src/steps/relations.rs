//! The steps that change edges, or follow them to mark or copy a tree.

use ecs_nostd::{ChildOf, Entity};
use heapless::Vec;

use crate::Town;
use crate::coverage::Case;
use crate::members::{Aim, Part, RELATIONS, Tie, tie};
use crate::model::graph::Edge;
use crate::steps::Step;

const MOST_COPIES: usize = 20;

impl<const N: usize> Step<'_, Town, N> {
    fn pick_edge(&mut self) -> Option<Edge> {
        let edges = &self.model.edges.by_age;
        let edge = edges.get(self.dice.below(edges.len().max(1)));
        edge.map(|&(edge, _)| edge)
    }

    fn pick_relation(&mut self) -> u8 {
        match self.dice.below(RELATIONS + 2) {
            number @ ..RELATIONS => number as u8,
            _ => ChildOf::NUMBER,
        }
    }

    pub fn relate(&mut self, mut source: Entity) {
        let (mut relation, mut target) = (self.pick_relation(), self.pick_near(source));
        let mut sibling = (self.dice.below(8) == 0).then(|| self.pick_near(target));
        // Often it joins the sources of a target that has some, or is one already.
        if let Some(edge) = self.pick_edge().filter(|_| self.dice.below(3) == 0) {
            (relation, target) = (edge.relation, self.model.entity(edge.target));
            sibling = (self.dice.below(3) != 0).then(|| self.model.entity(edge.source));
            if self.dice.below(3) == 0 {
                source = self.pick_near(target);
            }
        }
        let (byte, actual) = tie!(relation, R => {
            let data = R::new(self.stock.byte);
            (data.byte(), match sibling {
                Some(sibling) => self.world.relate_before(source, data, target, sibling),
                None => self.world.relate(source, data, target),
            })
        });
        let expected = self
            .model
            .relate((relation, byte), [source, target], sibling);
        let case = sibling.map_or(Case::Relate, |_| Case::RelateBefore);
        self.coverage.agree((case, true), actual, expected);
    }

    pub fn unrelate(&mut self, entity: Entity) {
        let (relation, ends) = match self.pick_edge().filter(|_| self.dice.flip()) {
            Some(it) => (
                it.relation,
                [it.source, it.target].map(|end| self.model.entity(end)),
            ),
            None => (self.pick_relation(), [entity, self.pick_near(entity)]),
        };
        let actual = tie!(relation, R => {
            self.world.unrelate::<R>(ends[0], ends[1]).map(|data| data.byte())
        });
        let expected = self.model.unrelate(relation, ends);
        self.coverage
            .agree((Case::Unrelate, true), actual, expected);
    }

    pub fn set_prefab(&mut self, entity: Entity) {
        let prefab = self.dice.below(3) != 0;
        let actual = self.world.set_prefab(entity, prefab);
        let slot = self.model.find(entity);
        let expected = slot.map(|slot| self.model.set_prefab(slot, prefab));
        self.coverage
            .agree((Case::SetPrefab, true), actual, expected);
    }

    pub fn instantiate(&mut self, mut root: Entity) {
        if let Some(edge) = self.pick_edge().filter(|_| self.dice.flip()) {
            root = self.model.entity(edge.target);
        }
        // A copy of an entity in a full chunk may need a new one.
        let mut chunks = self.model.chunks.iter().rev();
        let full = chunks.find(|it| it.rows.len() == usize::from(it.head.capacity));
        if let Some(chunk) = full.filter(|_| self.dice.below(3) == 0) {
            root = self.model.entity(chunk.rows[0]);
        }
        let model = &*self.model;
        let aims_at_itself =
            |&slot: &u8| model[slot].has(Aim::KIND) && model[slot].aim == model.entity(slot);
        if let Some(slot) = model
            .living()
            .find(aims_at_itself)
            .filter(|_| self.dice.below(8) == 0)
        {
            root = model.entity(slot);
        }
        let most = [4, 4, MOST_COPIES][self.dice.below(3)];
        let batch = self.dice.flip().then(|| self.dice.below(most + 1));
        let (count, slot) = (batch.unwrap_or(1), self.model.find(root));
        let tree = slot.map(|slot| self.model.edges.tree(ChildOf::NUMBER, slot));
        let tree = tree.unwrap_or_default();
        if !self.model.can_follow(count * tree.len()) {
            return;
        }
        let aims_within = tree.iter().map(|&slot| self.model[slot]).any(|it| {
            it.has(Aim::KIND) && self.model.find(it.aim).is_ok_and(|aim| tree.contains(&aim))
        });

        let mut made = Vec::<Entity, MOST_COPIES>::new();
        let mut keep = |copy| made.extend([copy]);
        let (case, actual) = match batch {
            Some(count) => (
                Case::InstantiateBatch,
                self.world.instantiate_batch(root, count, keep),
            ),
            None => (
                Case::Instantiate,
                self.world.instantiate(root).map(&mut keep),
            ),
        };
        let roots = slot.and_then(|slot| self.model.attempt(|it| it.instantiate(slot, count)));
        let expected = roots.as_ref().map(drop).map_err(|&error| error);
        self.coverage.agree((case, count != 0), actual, expected);
        let roots = roots.iter().flatten().map(|&slot| self.model.entity(slot));
        assert!(roots.eq(made.iter().copied()), "the roots are {made:?}");

        let copied = !made.is_empty();
        self.coverage
            .note(Case::CopiedTree, copied && tree.len() > 2);
        self.coverage
            .note(Case::RemappedHandle, copied && aims_within);
    }
}
