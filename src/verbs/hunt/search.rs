//! Halving the suspects. The answers so far are the whole state, so one can be taken back.

use crate::judge::Answer;

#[derive(Debug, PartialEq)]
pub(super) enum Step<'a, T> {
    /// Mark these. The suspects number `among`.
    Ask { marked: &'a [T], among: usize },
    /// The one that was seen to change the thing, if any; and those whose marks covered it.
    Done { found: Option<&'a T>, covers: Vec<&'a T> },
}

pub(super) fn next<'a, T>(suspects: &'a [T], answers: &[Answer]) -> Step<'a, T> {
    let halves = |group: &'a [T]| {
        let (first, second) = group.split_at(group.len() / 2);
        [second, first]
    };
    // The shader is in one of these, if anywhere. The last is asked about first.
    let mut groups = Vec::from_iter(Some(suspects).filter(|all| !all.is_empty()));
    let mut covers = Vec::new();
    let mut answers = answers.iter();
    // A cover is somewhere in this many of the last groups.
    let mut covering = 0;
    loop {
        if let ([only @ [_, _, ..]], 0) = (&groups[..], covering) {
            groups = halves(only).into();
        }
        let among = groups.iter().map(|group| group.len()).sum();
        let Some(marked) = groups.pop() else { return Step::Done { found: None, covers } };
        let answer = if covering == 1 { Some(&Answer::Covered) } else { answers.next() };
        covering = match (answer, marked) {
            (None, _) => return Step::Ask { marked, among },
            (Some(Answer::Yes), [one]) => return Step::Done { found: Some(one), covers },
            (Some(Answer::Yes), _) => {
                groups = vec![marked];
                0
            }
            (Some(Answer::Covered), [one]) => {
                covers.push(one);
                0
            }
            (Some(Answer::Covered), _) => {
                groups.extend(halves(marked));
                2
            }
            (Some(Answer::No | Answer::Changed | Answer::Undo), _) => covering / 2,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is found among `count`, and after how many answers.
    fn hunt(count: u32, drawer: u32, covers: &[u32]) -> (Option<u32>, usize) {
        let (suspects, mut answers) = (Vec::from_iter(0..count), Vec::new());
        loop {
            answers.push(match next(&suspects, &answers) {
                Step::Done { found, covers: met } => {
                    assert!(met.iter().all(|it| covers.contains(it)));
                    return (found.copied(), answers.len());
                }
                Step::Ask { marked, .. } if marked.iter().any(|it| covers.contains(it)) => {
                    Answer::Covered
                }
                Step::Ask { marked, .. } if marked.contains(&drawer) => Answer::Yes,
                Step::Ask { .. } => Answer::No,
            });
        }
    }

    #[test]
    fn any_of_200_is_found_and_confirmed_in_9_answers() {
        for drawer in 0..200 {
            assert!(matches!(hunt(200, drawer, &[]), (Some(it), ..=9) if it == drawer));
        }
        assert_eq!(
            [hunt(200, 999, &[]), hunt(1, 0, &[]), hunt(0, 0, &[])],
            [(None, 9), (Some(0), 1), (None, 0)]
        );
    }

    #[test]
    fn any_of_5000_takes_at_most_14_answers_and_so_14_restarts() {
        for drawer in 0..5000 {
            assert!(matches!(hunt(5000, drawer, &[]), (Some(it), ..=14) if it == drawer));
        }
    }

    #[test]
    fn a_shader_is_found_beneath_those_that_cover_the_screen() {
        for drawer in (0..200).filter(|it| it % 50 != 7) {
            assert!(matches!(hunt(200, drawer, &[57]), (Some(it), ..=20) if it == drawer));
            assert_eq!(hunt(200, drawer, &[7, 57, 107, 157]).0, Some(drawer));
        }
    }
}
