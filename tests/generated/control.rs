//! Statements as blocks and branches, with a phi wherever a register's values meet.

use crate::emit::{Emitter, Id, constant};
use crate::program::*;

/// A block that has not begun, and the registers on each edge into it.
pub(crate) struct Join {
    label: Id,
    edges: Vec<(Id, Vec<Id>)>,
}

impl Join {
    fn operands(&self, register: usize) -> String {
        self.edges.iter().map(|(from, values)| format!(" {} {from}", values[register])).collect()
    }
}

impl Emitter<'_> {
    fn join(&mut self, stem: &str) -> Join {
        Join { label: self.id(stem), edges: Vec::new() }
    }

    /// Notes an edge from the open block, and returns the label.
    fn edge(&self, to: &mut Join) -> Id {
        let from = self.state.block.clone().unwrap();
        if !to.edges.iter().any(|(known, _)| *known == from) {
            to.edges.push((from, self.state.registers.clone()));
        }
        to.label.clone()
    }

    fn end(&mut self, terminator: String) {
        self.line(terminator);
        self.state.block = None;
    }

    fn go_to(&mut self, to: &mut Join) {
        if self.is_reachable() {
            let label = self.edge(to);
            self.end(format!("OpBranch {label}"));
        }
    }

    /// Half of the time, with the condition negated and the targets swapped.
    fn fork(&mut self, condition: Id, merge: &str, [yes, no]: [Id; 2]) {
        let branch = if self.lines.len().is_multiple_of(2) {
            format!("{condition} {yes} {no}")
        } else {
            format!("{} {no} {yes}", self.define(format!("OpLogicalNot %bool {condition}")))
        };
        self.end(format!("{merge}\nOpBranchConditional {branch}"));
    }

    fn begin(&mut self, join: Join) {
        self.line(format!("{} = OpLabel", join.label));
        if join.edges.is_empty() {
            // Every path of a continue construct must lead to the back edge, even a dead one.
            if self.state.continuing == 0 && !self.lines.len().is_multiple_of(3) {
                return self.end("OpUnreachable".into());
            }
            self.state.registers.fill(constant(0));
            self.state.block = Some(join.label);
            return;
        }
        for register in 0..self.state.registers.len() {
            self.state.registers[register] = self.meet(&join, register, "");
        }
        self.state.block = Some(join.label);
    }

    /// The register's value in the block, given the operands for a back edge.
    fn meet(&mut self, join: &Join, register: usize, back: &str) -> Id {
        let first = &join.edges[0].1[register];
        if back.is_empty() && join.edges.iter().all(|(_, values)| values[register] == *first) {
            return first.clone();
        }
        self.define(format!("OpPhi %uint{}{back}", join.operands(register)))
    }

    /// Begins the merge block that is pending, if one is.
    pub(crate) fn is_reachable(&mut self) -> bool {
        if let Some(join) = self.state.pending.take() {
            self.begin(join);
        }
        self.state.block.is_some()
    }

    fn jump_edge(&mut self, jump: Jump) -> Id {
        let index = self.state.targets.iter().rposition(|(kind, _)| *kind == jump).unwrap();
        let mut target = self.state.targets.remove(index);
        let label = self.edge(&mut target.1);
        self.state.targets.insert(index, target);
        label
    }

    pub(crate) fn block(&mut self, block: &Block) {
        for statement in block {
            match statement {
                Statement::Loop(it) => self.repeat(it),
                _ if self.is_reachable() => self.statement(statement),
                _ => {}
            }
        }
    }

    fn statement(&mut self, statement: &Statement) {
        self.locate();
        match statement {
            Statement::Assign(place, value) => {
                let value = self.value(value);
                self.assign(place, value);
            }
            Statement::Call(call) => _ = self.call(call),
            Statement::Exchange(place, value, distance) => {
                let given = self.value(value);
                let taken = self.exchange(given, *distance);
                self.assign(place, taken);
            }
            Statement::If(condition, then, otherwise) if otherwise.is_empty() => {
                self.select(condition, &[then], |merge, arms| [arms[0], merge]);
            }
            Statement::If(condition, then, otherwise) => {
                self.select(condition, &[then, otherwise], |_, arms| [arms[0], arms[1]]);
            }
            Statement::EitherWay(condition, block) if block.is_empty() => {
                let (condition, mut next) = (self.condition(condition), self.join("next"));
                let label = self.edge(&mut next);
                self.fork(condition, "", [label.clone(), label]);
                self.begin(next);
            }
            Statement::EitherWay(condition, block) => {
                self.select(condition, &[block], |_, arms| [arms[0]; 2]);
            }
            Statement::Switch(switch) => self.switch(switch),
            Statement::Loop(it) => self.repeat(it),
            Statement::Jump(jump) => {
                let label = self.jump_edge(*jump);
                self.end(format!("OpBranch {label}"));
            }
            Statement::JumpIf(condition, jump) => {
                let (condition, mut next) = (self.condition(condition), self.join("next"));
                let labels = [self.jump_edge(*jump), self.edge(&mut next)];
                self.fork(condition, "", labels);
                self.begin(next);
            }
            Statement::Return(value) => {
                let value = self.value(value);
                self.end(match self.program.functions[self.function].returns_value {
                    true => format!("OpReturnValue {value}"),
                    false => "OpReturn".into(),
                });
            }
        }
    }

    /// `targets` picks the branch's two from the indices of the merge block and of the arms.
    fn select(
        &mut self,
        condition: &Less,
        arms: &[&Block],
        targets: fn(usize, [usize; 2]) -> [usize; 2],
    ) {
        let condition = self.condition(condition);
        let mut joins = Vec::from_iter(arms.iter().map(|_| self.join("arm")));
        joins.push(self.join("merge"));
        let labels = targets(arms.len(), [0, 1]).map(|index| self.edge(&mut joins[index]));
        let mut merge = joins.pop().unwrap();
        self.fork(condition, &format!("OpSelectionMerge {} None", merge.label), labels);
        for (join, arm) in joins.into_iter().zip(arms) {
            self.begin(join);
            self.block(arm);
            self.go_to(&mut merge);
        }
        self.state.pending = Some(merge);
    }

    fn switch(&mut self, switch: &Switch) {
        let (mut selector, scale) =
            (self.value(&switch.selector), if switch.is_wide { 1u64 << 31 } else { 1 });
        if switch.is_wide {
            let wide = self.define(format!("OpUConvert %ulong {selector}"));
            selector = self.define(format!("OpIMul %ulong {wide} %ulong_{scale}"));
        }
        let (mut merge, mut joins) = (self.join("merge"), Vec::new());
        let (mut default, mut cases) = (None, String::new());
        let mut list = |values: &[u32], label: &str| {
            cases.extend(values.iter().map(|&it| format!(" {} {label}", u64::from(it) * scale)));
        };
        if !switch.idle.is_empty() {
            list(&switch.idle, &self.edge(&mut merge));
        }
        for arm in &switch.arms {
            let mut join = self.join("case");
            list(&arm.cases, &self.edge(&mut join));
            default = default.or(arm.is_default.then(|| join.label.clone()));
            joins.push(join);
        }
        let default = default.unwrap_or_else(|| self.edge(&mut merge));
        self.end(format!(
            "OpSelectionMerge {} None\nOpSwitch {selector} {default}{cases}",
            merge.label
        ));

        self.state.targets.push((Jump::LeaveSwitch, merge));
        for (mut join, arm) in joins.into_iter().zip(&switch.arms) {
            self.go_to(&mut join);
            self.begin(join);
            self.block(&arm.body);
        }
        self.block(&vec![Statement::Jump(Jump::LeaveSwitch)]);
        self.state.pending = self.state.targets.pop().map(|(_, merge)| merge);
    }

    /// The loop's header: the pending merge block, if zeroing the counter takes no instruction.
    fn header(&mut self, counter: &Place) -> Option<Join> {
        if let Place::Register(register) = counter
            && let Some(mut merge) = self.state.pending.take_if(|merge| !merge.edges.is_empty())
        {
            merge.edges.iter_mut().for_each(|(_, values)| values[*register] = constant(0));
            return Some(merge);
        }
        self.is_reachable().then(|| {
            self.assign(counter, constant(0));
            let mut header = self.join("header");
            self.go_to(&mut header);
            header
        })
    }

    fn repeat(&mut self, it: &Loop) {
        let Some(mut header) = self.header(&it.counter) else { return };
        self.line(format!("{} = OpLabel", header.label));
        self.state.block = Some(header.label.clone());
        let mut phis = Vec::new();
        for register in 0..self.state.registers.len() {
            let is_assigned = it.assigned.contains(&register);
            let lines = self.lines.len();
            // Every phi here needs operands for the back edge, which are added below.
            self.state.registers[register] =
                self.meet(&header, register, if is_assigned { " " } else { "" });
            phis.extend((self.lines.len() > lines).then_some((lines, register)));
        }
        header.edges.clear();
        self.block(&it.header);

        let mut merge = self.join("after");
        if it.layout == Layout::SingleBlock {
            self.block(&it.continuing);
            let declaration = format!("OpLoopMerge {} {} None", merge.label, header.label);
            self.close(it, &declaration, &mut header, &mut merge);
        } else {
            let continuing;
            (merge, continuing) = self.body(it, merge);
            if continuing.edges.is_empty() {
                self.line(format!("{} = OpLabel", continuing.label));
                self.state.block = Some(continuing.label);
                self.state.registers.fill(constant(0));
                self.go_to(&mut header);
            } else {
                self.begin(continuing);
                self.state.continuing += 1;
                self.block(&it.continuing);
                self.is_reachable();
                self.state.continuing -= 1;
                self.close(it, "", &mut header, &mut merge);
            }
        }
        for (line, register) in phis {
            self.lines[line] += &header.operands(register);
        }
        self.state.pending = Some(merge);
    }

    /// From the end of the header to the continue target. Returns the merge block and that.
    fn body(&mut self, it: &Loop, mut merge: Join) -> (Join, Join) {
        let (mut body, continuing) = (self.join("body"), self.join("continue"));
        let mut declaration = format!("OpLoopMerge {} {} None", merge.label, continuing.label);
        if let Some(condition) = &it.enter_if {
            if it.layout == Layout::Loose {
                let mut test = self.join("test");
                self.line(std::mem::take(&mut declaration));
                self.go_to(&mut test);
                self.begin(test);
            }
            let condition = self.condition(condition);
            let labels = [self.edge(&mut body), self.edge(&mut merge)];
            self.fork(condition, &declaration, labels);
        } else {
            self.line(declaration);
            self.go_to(&mut body);
        }
        self.state.targets.extend([(Jump::Break, merge), (Jump::Continue, continuing)]);
        self.begin(body);
        self.block(&it.body);
        self.block(&vec![Statement::Jump(Jump::Continue)]);
        let mut pop = || self.state.targets.pop().unwrap().1;
        let continuing = pop();
        (pop(), continuing)
    }

    /// The back edge.
    fn close(&mut self, it: &Loop, declaration: &str, header: &mut Join, merge: &mut Join) {
        let Some(condition) = &it.repeat_if else { return self.go_to(header) };
        let condition = self.condition(condition);
        let labels = [self.edge(header), self.edge(merge)];
        self.fork(condition, declaration, labels);
    }
}
