//! The calls behind batches and stacks.

use anyhow::{Context, Result, bail, ensure};

use super::merging::{land, merge_step, merges};
use super::{Found, HELD, Trial, not_tried};
use crate::domain::{Number, Pull, Status};
use crate::github::{BranchMerge, MergeProgress};
use crate::setup::sandbox::scratch::{Scratch, TITLE};

pub const ALL: &[Trial] = &[
    Trial::new(
        "batch",
        "A batch can be built and kept outside the branches, and lands as it was built",
        |it| Box::pin(batch(it)),
    )
    .only_if(|config| config.tide.as_ref().is_some_and(|tide| tide.batch.is_some())),
    Trial::new(
        "stack",
        "A pull request whose base is another's branch is seen to rest on it",
        |it| Box::pin(stack(it)),
    ),
    Trial::new(
        "background-merge",
        "The call that merges GitHub's own stacks reports its outcome",
        |it| Box::pin(background_merge(it)),
    )
    .only_if(merges),
];

async fn batch(it: &Scratch<'_>) -> Result<Found> {
    let (base, scratch, writer) = (it.base().await?, it.base().await?, it.on(Number(0)));
    let pulls = [it.open(&base, "ahead.txt").await?, it.open(&base, "behind.txt").await?];
    let mut built = None;
    for pull in &pulls {
        let BranchMerge::Made { tree, .. } =
            writer.merge_into(&scratch.name, &pull.head.tip, TITLE).await?
        else {
            bail!("GitHub did not merge #{} into a branch", pull.number);
        };
        built = Some(tree);
    }
    let tree = built.context("the batch is empty")?;
    let commit = writer.commit(TITLE, &tree, std::slice::from_ref(&base.tip)).await?;
    writer.set_ref(&it.hidden_ref(), &commit).await?;

    land(it, &pulls[0]).await?;
    // Just after a merge, GitHub may refuse the next for a moment.
    let second = it.poll(async || Ok(land(it, &pulls[1]).await.ok())).await?;
    let (tip, _) = second.context("the second pull request could not be merged")?;
    let view = it.eventually("the batch's commit and the base's tip", async || {
        let view = it.github.pool_view(&it.repo, &base.name, &[&commit], None).await?;
        Ok(view.tip.filter(|it| it.commit == tip && view.checks.contains_key(&commit)))
    });
    ensure!(view.await?.tree == tree, "the base ends with other files than the batch has");
    HELD
}

async fn stack(it: &Scratch<'_>) -> Result<Found> {
    let lower = it.open(&it.base().await?, "lower.txt").await?;
    let upper = it.open(&lower.head, "upper.txt").await?;
    let rests_on_it = |pull: &Pull| {
        let below = pull.layer.as_ref().and_then(|layer| layer.below);
        below == Some((lower.number, Status::Open)) && pull.base_branch == lower.base.name
    };
    it.pull_shows(upper.number, "the pull request below", rests_on_it).await?;
    HELD
}

async fn background_merge(it: &Scratch<'_>) -> Result<Found> {
    let pull = it.open(&it.base().await?, "background.txt").await?;
    let (step, writer) = (merge_step(it, pull.number, &pull.head.tip).await?, it.on(pull.number));
    let mut progress = match writer.start_merge(&step, &pull.head.tip).await {
        Err(error) if error.is_refusal(&[404]) => return not_tried("this server has no stacks"),
        other => other?,
    };
    if let MergeProgress::Pending { uuid } = &progress {
        let has_ended = |it: &MergeProgress| !matches!(it, MergeProgress::Pending { .. });
        let ended =
            it.poll(async || Ok(writer.merge_progress(uuid).await?.filter(has_ended))).await?;
        progress = ended.context("the merge did not end in time")?.0;
    }
    match progress {
        MergeProgress::Merged { .. } => HELD,
        MergeProgress::Failed { message } => bail!("it failed: {message}"),
        _ => bail!("GitHub did not merge it"),
    }
}
