//! The builder's arithmetic. A result has the type of the first operand, or is a boolean of its shape.

use super::builder::Operand;
use super::{Builder, Glsl, Op, Type, Value};

macro_rules! unary {
    ($($name:ident = $operator:expr),* $(,)?) => {$(
        pub fn $name(&mut self, x: Value) -> Value {
            self.emit($operator, x.ty, &[x.id])
        }
    )*};
}

macro_rules! binary {
    ($result:expr; $($name:ident = $operator:expr),* $(,)?) => {$(
        pub fn $name(&mut self, x: Value, y: impl Operand) -> Value {
            let y = y.like(self, x.ty);
            self.emit($operator, $result(x.ty), &[x.id, y.id])
        }
    )*};
}

impl Builder<'_, '_> {
    unary! {
        not = Op::LogicalNot, ineg = Op::SNegate, sabs = Glsl::SAbs,
        floor = Glsl::Floor, exp2 = Glsl::Exp2,
        bit_count = Op::BitCount, bit_reverse = Op::BitReverse,
        find_lsb = Glsl::FindILsb, find_umsb = Glsl::FindUMsb, find_smsb = Glsl::FindSMsb,
    }

    binary! { std::convert::identity;
        iadd = Op::IAdd, isub = Op::ISub, imul = Op::IMul, sdiv = Op::SDiv, umod = Op::UMod,
        and = Op::BitwiseAnd, or = Op::BitwiseOr, xor = Op::BitwiseXor,
        shl = Op::ShiftLeftLogical, shr = Op::ShiftRightLogical, sar = Op::ShiftRightArithmetic,
        umin = Glsl::UMin, umax = Glsl::UMax, smin = Glsl::SMin, smax = Glsl::SMax,
        fadd = Op::FAdd, fsub = Op::FSub, fmul = Op::FMul, fdiv = Op::FDiv,
        fmin = Glsl::FMin, fmax = Glsl::FMax,
        both = Op::LogicalAnd, either = Op::LogicalOr,
    }

    binary! { |ty: Type| ty.of(Type::BOOL);
        ieq = Op::IEqual, ine = Op::INotEqual,
        ult = Op::ULessThan, ugt = Op::UGreaterThan, uge = Op::UGreaterThanEqual,
        slt = Op::SLessThan, sge = Op::SGreaterThanEqual,
        feq = Op::FOrdEqual, flt = Op::FOrdLessThan, fle = Op::FOrdLessThanEqual,
        fgt = Op::FOrdGreaterThan, fge = Op::FOrdGreaterThanEqual,
    }

    /// `x` where `condition` holds and `y` elsewhere, as the type of `x`.
    pub fn select(&mut self, condition: Value, x: Value, y: impl Operand) -> Value {
        let y = y.like(self, x.ty);
        let y = self.bitcast(y, x.ty);
        // Before SPIR-V 1.4 a vector needs a vector condition.
        let condition = self.splat(condition, x.ty.lanes);
        self.emit(Op::Select, x.ty, &[condition.id, x.id, y.id])
    }

    /// `replacement` where `condition` holds and `x` elsewhere, as the type of `x`.
    pub fn except(&mut self, x: Value, condition: Value, replacement: impl Operand) -> Value {
        let replacement = replacement.like(self, x.ty);
        let replacement = self.bitcast(replacement, x.ty);
        self.select(condition, replacement, x)
    }

    pub fn bool_to_int(&mut self, condition: Value, ty: Type) -> Value {
        let one = self.constant(ty, 1);
        self.select(condition, one, 0)
    }

    /// `x - y` for a constant `x`.
    pub fn isub_from(&mut self, x: impl Operand, y: Value) -> Value {
        let x = x.like(self, y.ty);
        self.isub(x, y)
    }

    pub fn sclamp(&mut self, x: Value, low: impl Operand, high: impl Operand) -> Value {
        let raised = self.smax(x, low);
        self.smin(raised, high)
    }

    /// All ones where `x` is negative, and zero elsewhere.
    pub fn sign_mask(&mut self, x: Value) -> Value {
        self.sar(x, x.ty.bits - 1)
    }

    /// `-x` where `mask` is all ones, and `x` where it is zero.
    pub fn negate_where(&mut self, x: Value, mask: Value) -> Value {
        let flipped = self.xor(x, mask);
        self.isub(flipped, mask)
    }

    /// The high half of the product of two unsigned values of one type.
    pub fn umul_high(&mut self, x: Value, y: impl Operand) -> Value {
        let y = y.like(self, x.ty);
        self.emit_pair(Op::UMulExtended, [x.ty; 2], &[x.id, y.id])[1]
    }
}
