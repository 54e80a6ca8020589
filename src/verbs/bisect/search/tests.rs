use std::fs;

use super::*;
use crate::verbs::bisect::state::State;
use crate::verbs::bisect::trial::Names;

/// A registry of 50: exact-00 to exact-39, and lossy-40 to lossy-49.
fn fifty() -> Vec<Candidate> {
    let candidate = |number| {
        let (kind, tier) =
            if number < 40 { ("exact", Tier::Exact) } else { ("lossy", Tier::Lossy) };
        Candidate { name: format!("{kind}-{number:02}").leak(), tier }
    };
    (0..50).map(candidate).collect()
}

fn set(names: &str) -> Names {
    names.split_whitespace().map(String::from).collect()
}

fn ids(numbers: impl IntoIterator<Item = u64>) -> BTreeSet<ShaderId> {
    numbers.into_iter().map(ShaderId::from).collect()
}

/// A program that compiles shaders 0, 1, 2..., each of which every pass changes.
struct Program {
    registry: Vec<Candidate>,
    shaders: u64,
    /// The caller's settings.
    passes: Names,
    /// A shader is wrong unless it gets one of these passes,
    needs: Vec<(u64, Names)>,
    /// and wrong if it gets one of these.
    breaks: Vec<(u64, Names)>,
    /// A wrong shader ends the run, and hides those after it.
    crashes: bool,
}

fn program(shaders: u64) -> Program {
    let (needs, breaks) = Default::default();
    let passes = set("exact-00 exact-01 exact-02 exact-03");
    Program { registry: fifty(), shaders, passes, needs, breaks, crashes: false }
}

impl Program {
    fn first_wrong(&self, trial: &Trial) -> Option<u64> {
        let gets = |(shader, passes): &(u64, Names)| {
            let chosen = trial.shaders.is_empty() || trial.shaders.contains(&(*shader).into());
            passes.iter().any(|pass| match chosen && trial.passes.contains(pass) {
                true => trial.switch == Switch::On,
                false => self.passes.contains(pass),
            })
        };
        let lacking = self.needs.iter().filter(|need| !gets(need));
        lacking.chain(self.breaks.iter().filter(|harm| gets(harm))).map(|fault| fault.0).min()
    }

    fn run(&self, trial: &Trial, seen: &mut u64) -> Run {
        let wrong = self.first_wrong(trial);
        let crash = wrong.filter(|_| self.crashes);
        let new = ids(*seen..crash.map_or(self.shaders, |shader| shader + 1));
        *seen += new.len() as u64;
        let surveyed: Names = self.registry.iter().map(|pass| pass.name.into()).collect();
        // The later a pass, the lighter it is.
        let reach = |(pass, weight): (&String, usize)| {
            let mut reach = Reach { weight, ..Reach::default() };
            *(if self.passes.contains(pass) { &mut reach.on } else { &mut reach.off }) =
                new.clone();
            (pass.clone(), reach)
        };
        let reach = surveyed.iter().zip((0..surveyed.len()).rev()).map(reach).collect();
        Run {
            trial: trial.key(),
            good: wrong.is_none(),
            changed: false,
            suspects: ids(crash),
            reach,
            surveyed,
        }
    }

    /// The conclusion, and the runs left as shown before each run that was added to `runs`.
    fn resume(&self, runs: &mut Vec<Run>, thorough: bool) -> (Conclusion, Vec<u32>) {
        let (mut shown, mut seen) = (Vec::new(), 0);
        loop {
            match next(&self.registry, runs, thorough) {
                Step::Done(conclusion) => return (conclusion, shown),
                Step::Try(Next { trial, runs_left, .. }) => {
                    runs.push(self.run(&trial, &mut seen));
                    shown.push(runs_left);
                }
            }
        }
    }

    fn bisect(&self) -> (Conclusion, Vec<u32>) {
        self.resume(&mut Vec::new(), false)
    }
}

fn cure(passes: &str, switch: Switch, shaders: &[u64]) -> Conclusion {
    Conclusion::Cure(Trial { passes: set(passes), switch, shaders: ids(shaders.to_vec()) })
}

/// The runs for one culprit in 10,000 are those that find its pass, and then those that find it.
#[test]
fn one_of_ten_thousand_shaders_takes_at_most_26_runs_whichever_pass_it_needs_or_cannot_bear() {
    let mut worst = Vec::new();
    for registry in [fifty(), candidates()] {
        for on in [0, 4, registry.len() / 2, registry.len() * 4 / 5 - 1] {
            let passes: Names = registry[..on].iter().map(|pass| pass.name.into()).collect();
            let with_fault = |pass: &'static str, shaders| {
                let (registry, passes) = (registry.clone(), passes.clone());
                let mut program = Program { registry, passes, ..program(shaders) };
                let is_on = program.passes.contains(pass);
                (if is_on { &mut program.breaks } else { &mut program.needs })
                    .push((shaders - 1, set(pass)));
                let (conclusion, shown) = program.bisect();
                let switch = if is_on { Switch::Off } else { Switch::On };
                assert_eq!(conclusion, cure(pass, switch, &[shaders - 1]));
                shown
            };
            // The general cures come after everything else.
            let (general, usual): (Vec<&Candidate>, Vec<_>) =
                registry.iter().partition(|it| it.tier == Tier::General);
            assert!(general.iter().all(|pass| with_fault(pass.name, 1).len() <= 20));
            let slowest = usual.iter().max_by_key(|pass| with_fault(pass.name, 1).len());
            let slowest = slowest.unwrap().name;
            assert!(with_fault(slowest, 1).len() as u32 - 1 + runs_for(10_000) <= 26, "{slowest}");
            if on == 4 && worst.is_empty() {
                worst = with_fault(slowest, 10_000);
            }
        }
    }
    assert!((20..=26).contains(&worst.len()), "{worst:?}");
    assert!(worst.iter().all(|&left| left <= 26) && worst.ends_with(&[3, 2, 1]), "{worst:?}");
}

#[test]
fn no_pass_helps_takes_at_most_15_runs_and_thorough_goes_on_with_each_alone() {
    for registry in [fifty(), candidates()] {
        let names: Names = registry.iter().map(|pass| pass.name.into()).collect();
        for on in [0, 1, 4, registry.len() / 2, registry.len()] {
            let (registry, passes) = (registry.clone(), names.iter().take(on).cloned().collect());
            let needs = vec![(4, Names::new())];
            let program = Program { registry, passes, needs, crashes: true, ..program(9) };
            let mut runs = Vec::new();
            let (Conclusion::NoCure { suspects, untried, .. }, _) =
                program.resume(&mut runs, false)
            else {
                panic!("there is no cure");
            };
            assert!(runs.len() <= 15 && suspects == ids([4]), "{} runs", runs.len());

            let (conclusion, added) = program.resume(&mut runs, true);
            assert_eq!(conclusion, Conclusion::NoCure { suspects, untried: 0, lead: None });
            assert_eq!(added, Vec::from_iter((1..=untried as u32).rev()));
            let alone = runs.iter().filter(|run| run.trial.passes.len() == 1).count();
            // A pass that is alone in its kind, or in being on, has had a sweep to itself.
            assert!((names.len() - 2..=names.len()).contains(&alone), "{alone}");
        }
    }
}

#[test]
fn any_few_culprits_are_found_exactly() {
    let mut random = fastrand::Rng::with_seed(6);
    let passes = fifty();
    for _ in 0..30 {
        let shaders = random.u64(1..40);
        let count = random.usize(1..4);
        let need = |_| (random.u64(..shaders), set(passes[random.usize(4..passes.len())].name));
        let needs: Vec<_> = (0..count).map(need).collect();
        let expected = Trial {
            passes: needs.iter().flat_map(|need| need.1.clone()).collect(),
            switch: Switch::On,
            shaders: ids(needs.iter().map(|need| need.0)),
        };
        let program = Program { needs, crashes: random.bool(), ..program(shaders) };
        assert_eq!(program.bisect().0, Conclusion::Cure(expected), "{:?}", program.needs);
    }
}

#[test]
fn crashes_spare_the_search_among_shaders() {
    let needs = vec![(300, set("exact-20")), (700, set("exact-20"))];
    let (conclusion, shown) = Program { needs, crashes: true, ..program(1000) }.bisect();
    assert_eq!(conclusion, cure("exact-20", Switch::On, &[300, 700]));
    assert!(shown.len() as u32 <= 2 + runs_for(40) + 3, "{shown:?}");
}

#[test]
fn a_cure_is_found_although_another_pass_does_harm() {
    let harmed_by = |pass| {
        let (needs, breaks) = (vec![(3, set("exact-20"))], vec![(40, set(pass))]);
        Program { needs, breaks, ..program(50) }
    };
    let expected = cure("exact-20", Switch::On, &[3]);
    assert_eq!(harmed_by("exact-30").bisect().0, expected);
    // These two share a group.
    let (program, mut runs) = (harmed_by("exact-21"), Vec::new());
    assert!(matches!(program.resume(&mut runs, false).0, Conclusion::NoCure { untried: 1.., .. }));
    assert_eq!(program.resume(&mut runs, true).0, expected);
}

#[test]
fn of_two_cures_the_exact_one_wins_and_then_the_lighter() {
    let needs = vec![(3, set("exact-10 exact-30 lossy-45"))];
    assert_eq!(Program { needs, ..program(9) }.bisect().0, cure("exact-30", Switch::On, &[3]));
}

#[test]
fn too_many_culprits_leave_the_rule_open_to_every_shader() {
    let needs = (0..=MAX_CULPRITS as u64).map(|shader| (shader, set("exact-20"))).collect();
    assert_eq!(Program { needs, ..program(30) }.bisect().0, cure("exact-20", Switch::On, &[]));
}

#[test]
fn a_good_program_is_told_so() {
    let (conclusion, shown) = program(9).bisect();
    assert_eq!((conclusion, shown.len()), (Conclusion::AlreadyGood, 1));
}

#[test]
fn whatever_the_answers_the_search_ends_and_a_cure_was_seen_to_work() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut program = program(20);
    program.registry.retain(|pass| pass.name.ends_with(['0', '1', '2']));
    for _ in 0..40 {
        let (mut runs, mut seen, thorough) = (Vec::new(), 0, random.bool());
        while let Step::Try(Next { trial, .. }) = next(&program.registry, &runs, thorough) {
            let (good, suspects) = (random.u8(..3) == 0, ids([random.u64(..25)]));
            runs.push(Run {
                good,
                changed: !good && random.bool(),
                suspects,
                ..program.run(&trial, &mut seen)
            });
            assert!(runs.len() < 300);
        }
        if let Step::Done(Conclusion::Cure(trial)) = next(&program.registry, &runs, thorough) {
            assert!(runs.iter().any(|run| run.good && run.trial == trial.key()));
        }
    }
}

/// Searches with a person who says "changed" wherever `changes` holds of a bad trial.
fn with_changes(program: &Program, changes: impl Fn(&Trial) -> bool) -> Conclusion {
    let (mut runs, mut seen) = (Vec::new(), 0);
    loop {
        match next(&program.registry, &runs, false) {
            Step::Done(conclusion) => return conclusion,
            Step::Try(Next { trial, .. }) => {
                let run = program.run(&trial, &mut seen);
                runs.push(Run { changed: !run.good && changes(&trial), ..run });
            }
        }
    }
}

fn gives(trial: &Trial, pass: &str, shader: u64) -> bool {
    let is_chosen = trial.shaders.is_empty() || trial.shaders.contains(&shader.into());
    trial.switch == Switch::On && trial.passes.contains(pass) && is_chosen
}

#[test]
fn changed_but_still_wrong_uncovers_a_hidden_cure_or_else_names_the_shader() {
    // Without that answer, only a thorough search finds this one.
    let (needs, breaks) = (vec![(3, set("exact-20"))], vec![(3, set("exact-21"))]);
    let hidden = Program { needs, breaks, ..program(50) };
    let found = with_changes(&hidden, |trial| gives(trial, "exact-21", 3));
    assert_eq!(found, cure("exact-20", Switch::On, &[3]));

    let (needs, breaks) = (vec![(3, set("exact-20"))], vec![(40, set("exact-20"))]);
    let two_edged = Program { needs, breaks, ..program(50) };
    let found = with_changes(&two_edged, |trial| gives(trial, "exact-20", 3));
    assert_eq!(found, cure("exact-20", Switch::On, &[3]));

    let hopeless = Program { needs: vec![(7, Names::new())], ..program(50) };
    let found = with_changes(&hopeless, |trial| gives(trial, "lossy-44", 7));
    let expected = Trial::new(&["lossy-44"], Switch::On, &[7.into()]);
    assert!(matches!(found, Conclusion::NoCure { lead: Some(lead), .. } if lead == expected));
}

fn saved_in_version_1(json: &str) -> Vec<Run> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("search-1.json"), json).unwrap();
    State::read(folder.path()).unwrap().unwrap().runs
}

#[test]
fn a_search_of_version_1_goes_on_from_any_run_and_asks_nothing_twice() {
    let saved = saved_in_version_1(include_str!("../search-1.json"));
    let needs = vec![(0xab, set("carry"))];
    let program = Program { registry: candidates(), passes: set(""), needs, ..program(0xac) };
    for (made, to_make) in [(2, 1), (3, 1), (4, 0)] {
        let (conclusion, shown) = program.resume(&mut saved[..made].to_vec(), false);
        assert_eq!((conclusion, shown.len()), (cure("carry", Switch::On, &[0xab]), to_make));
    }
}

#[test]
fn every_pass_of_version_1_says_nothing_of_later_passes() {
    let hopeless = include_str!("../search-1.json").replace("true", "false");
    let mut runs = saved_in_version_1(&hopeless)[..2].to_vec();
    let program = Program { needs: vec![(7, set("exact-20"))], ..program(9) };
    assert_eq!(program.resume(&mut runs, false).0, cure("exact-20", Switch::On, &[7]));
}
