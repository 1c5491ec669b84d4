//! The plain schema: components of every size, and nothing else.

use ecs_nostd::{
    Absent, Changed, Disabled, Enabled, EnabledMut, IgnoreEnabled, IncludeDisabled, Or,
    OrderChanged, Present, With, Without, schema,
};

use super::Tested;
use super::tables::{Batch, Bundled, Reader, Switch, Writer, table};
use crate::members::{
    Aligned, Fillers, Flag, Heat, Large, Long, Odd, Owned, Pose, Quad, Tag, Triple, Word,
};
use crate::queries::Repertoire;
use crate::steps::Step;
use crate::{pick, probe};

schema! {
    /// The plain schema. The fillers put its components in two words of a signature.
    pub Zoo: Heat, Word, Long, Tag, Aligned, Owned, Fillers, Large, Odd, Triple, Quad, Flag, Pose
}

macro_rules! components {
    ($entry:ident) => {
        table!($entry: Heat, Word, Long, Triple, Quad, Tag, Flag, Aligned, Large, Odd, Pose, Owned)
    };
}

macro_rules! bundles {
    ($entry:ident) => {
        table!($entry:
            (Heat,), (Flag,), (Pose,), (Flag, Heat), (), (Tag,), (Owned,), (Word,), (Triple,),
            (Aligned,), (Large,), (Odd, Owned), (Quad, Long), (Pose, Triple, Owned),
            (Word, Heat, Tag), (Large, Odd)
        )
    };
}

impl Tested for Zoo {
    const IS_FULL: bool = false;
    const READERS: &[Reader<Self>] = components!(Reader);
    const WRITERS: &[Writer<Self>] = components!(Writer);
    const SWITCHES: &[Switch<Self>] = table!(Switch: Heat, Triple, Flag, Pose, Owned);
    const BUNDLES: &[Bundled<Self>] = bundles!(Bundled);
    const BATCHES: &[Batch<Self>] = bundles!(Batch);
    const FIXED: Repertoire<Self> = Repertoire {
        probes: &[
            probe!((&mut Heat, Option<&Flag>), ()),
            probe!((&mut Heat, Option<&Pose>), Without<Flag>),
            probe!((&mut Pose, Option<&Heat>), (Without<Tag>, IncludeDisabled)),
            probe!((&mut Flag, Option<&Word>), With<Heat>),
            probe!((&mut Owned, Option<&Triple>), (With<Pose>, Without<Heat>)),
            probe!((&mut Aligned, Option<&Owned>), ()),
            probe!((&mut Heat, Option<&Flag>), (IgnoreEnabled, Without<Pose>)),
            probe!(
                (&mut Heat, Option<&Flag>),
                Or<(Changed<Heat>, (Disabled<Flag>, IncludeDisabled))>
            ),
            probe!(Enabled<Heat>, ()),
            probe!(Enabled<Flag>, ()),
            probe!(Enabled<Pose>, ()),
            probe!(EnabledMut<Heat>, ()),
            probe!(EnabledMut<Flag>, ()),
            probe!(EnabledMut<Pose>, ()),
            probe!(EnabledMut<Heat>, IncludeDisabled),
            probe!(EnabledMut<Flag>, IncludeDisabled),
            probe!(EnabledMut<Pose>, IncludeDisabled),
        ],
        pickers: &[],
    };
    const CLEARS_IN_1000: usize = 12;

    fn take<const N: usize>(step: &mut Step<'_, Self, N>, repertoire: Repertoire<Self>) {
        let entity = step.pick_entity();
        match step.dice.below(266) {
            0..30 => step.spawn(),
            30..40 => step.spawn_batch(),
            40..65 => step.insert(entity),
            65..90 => step.remove(entity),
            90..120 => step.despawn(entity),
            120..130 => step.write(entity),
            130..155 => step.set_enabled(entity),
            155..160 => step.set_entity_enabled(entity),
            160..229 => step.query(repertoire.probes),
            // Each term alone, in unions and under options.
            229..250 => pick!(step.dice.below(1000), F in [
                Disabled<Heat>,
                (Present<Flag>, Absent<Heat>),
                (Disabled<Pose>, IgnoreEnabled),
                Or<(With<Heat>, With<Flag>)>,
                Or<(Without<Heat>, (With<Pose>, Absent<Tag>))>,
                (With<Flag>, Or<((With<Heat>, IncludeDisabled), Without<Heat>)>),
                Or<((With<Heat>, IgnoreEnabled), Or<(Disabled<Flag>, (With<Pose>, IncludeDisabled))>)>,
                (Or<(With<Heat>, Without<Flag>)>, (IgnoreEnabled, Without<Tag>)),
                Changed<Heat>,
                (Changed<Flag>, (Changed<Pose>, Without<Heat>)),
                (OrderChanged, With<Heat>),
                Or<((OrderChanged, Changed<Tag>), (With<Flag>, Changed<Flag>))>
            ] => step.view::<F>()),
            _ => step.checkpoint(),
        }
    }

    fn fill<const N: usize>(step: &mut Step<'_, Self, N>) -> bool {
        let (entity, model) = (step.pick_entity(), &*step.model);
        match step.dice.below(6) {
            0 if model.taken() < model.limits.entities => step.spawn(),
            1..4 if model.chunks.len() < model.limits.chunks => step.insert(entity),
            _ => return false,
        }
        true
    }
}
