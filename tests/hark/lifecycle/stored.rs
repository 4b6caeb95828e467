//! Saves that released versions wrote. They must open whole in every later one, so these files never change.

use crate::measure::*;
use crate::project::*;

const SCRIPT: &str = include_str!("../../stored/every-kind.lua");

#[test]
fn a_save_of_each_version_plays_on_as_the_run_that_wrote_it() {
    let mut original = Project::new().start(SCRIPT);
    let expected = original.wait(0.995).printed();
    assert_eq!(expected.matches("1 1 2 1, 6 true 1 0.7").count(), 3, "{expected}");
    for save in
        [&include_bytes!("../../stored/every-kind-1.save")[..], include_bytes!("../../stored/every-kind-2.save")]
    {
        let mut run = Project::new().start(SCRIPT);
        run.offline.load(save).unwrap();
        assert_eq!(run.wait(0.505).printed(), expected);
        assert_eq!((run.counts(), run.lines().warnings), (original.counts(), vec![]));
        for channel in [0, 1] {
            let (loaded, played) = (run.sound.part(channel, 0.21..0.51), original.sound.part(channel, 0.7..1.0));
            assert!(rms(&played) > 0.05 && largest_difference(&loaded, &played) < 0.01);
        }
    }
}
