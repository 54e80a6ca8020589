//! Which products of small-float matrices the driver's own matrices can stand in for.

use ash::vk::{self, ComponentTypeKHR as Component};
use spirv::{Capability, CooperativeMatrixUse as Use};
use vkmend_spirv::{DeviceMatrices, MatrixType};

use super::Emulated;
use crate::vulkan::needs;
use crate::vulkan::newer::{
    COMPONENT_TYPE_BFLOAT16_KHR as BFLOAT16, COMPONENT_TYPE_FLOAT8_E4M3_EXT as E4M3,
    COMPONENT_TYPE_FLOAT8_E5M2_EXT as E5M2,
};
use crate::vulkan::physical::Physical;

pub(super) type Product = vk::CooperativeMatrixPropertiesKHR<'static>;

/// What lowered matrices need, since they are multiplied as halves.
pub(super) const NEEDS: &[Capability] = &[Capability::Float16];

/// Those to offer, or why there are none.
pub(super) fn products(
    emulated: Emulated,
    physical: &Physical,
) -> Result<Vec<Product>, &'static str> {
    let own = physical.matrix_products();
    let can_vote = || {
        physical.subgroups().0.supported_operations.contains(vk::SubgroupFeatureFlags::ARITHMETIC)
    };
    let (products, otherwise) = match emulated {
        _ if own.is_empty() => return Err("the device has no matrices"),
        _ if !needs::lacking(NEEDS, physical).is_empty() => {
            return Err("the device lacks shaderFloat16");
        }
        Emulated::Bfloat16 if !can_vote() => return Err("the device lacks subgroup arithmetic"),
        Emulated::Bfloat16 => (of_bfloat16(&own), "the device sums no halves in 32 bits"),
        Emulated::Float8 => (of_float8(&own), "no shape exists for both halves and bytes"),
    };
    if products.is_empty() { Err(otherwise) } else { Ok(products) }
}

pub(super) fn own_types(physical: &Physical) -> DeviceMatrices {
    let is_flexible = physical.has_extension(c"VK_NV_cooperative_matrix2");
    let types = physical.matrix_products().into_iter().flat_map(|it| {
        [
            (it.a_type, Use::MatrixAKHR, it.m_size, it.k_size),
            (it.b_type, Use::MatrixBKHR, it.k_size, it.n_size),
            (it.c_type, Use::MatrixAccumulatorKHR, it.m_size, it.n_size),
            (it.result_type, Use::MatrixAccumulatorKHR, it.m_size, it.n_size),
        ]
        .map(|(component, usage, rows, columns)| {
            // No lowering makes a matrix of another type.
            let (is_float, bits) = match component {
                Component::FLOAT16 => (true, 16),
                Component::FLOAT32 => (true, 32),
                Component::UINT8 => (false, 8),
                _ => return None,
            };
            let shape = (!is_flexible).then_some([it.scope.as_raw() as u32, rows, columns]);
            Some(MatrixType { is_float, bits, usage, shape })
        })
    });
    DeviceMatrices {
        types: types.flatten().collect(),
        least_subgroup: physical.subgroups().1,
        shared_bytes: physical.properties.limits.max_compute_shared_memory_size,
    }
}

/// Only a 32-bit sum has the range of these products. A sum of halves is rounded from one.
fn of_bfloat16(own: &[Product]) -> Vec<Product> {
    let sums_halves = |it: &Product, sum| {
        [it.a_type, it.b_type] == [Component::FLOAT16; 2]
            && [it.c_type, it.result_type] == [sum; 2]
            && it.scope == vk::ScopeKHR::SUBGROUP
    };
    let shape = |it: &Product| [it.m_size, it.n_size, it.k_size];
    let serves = |it: &&Product| {
        (sums_halves(it, Component::FLOAT16) || sums_halves(it, Component::FLOAT32))
            && own
                .iter()
                .any(|wide| sums_halves(wide, Component::FLOAT32) && shape(wide) == shape(it))
    };
    own.iter()
        .filter(serves)
        .map(|&it| Product { a_type: BFLOAT16, b_type: BFLOAT16, ..it })
        .collect()
}

/// A factor is held as bytes and multiplied as halves, so its shape must exist in both types.
fn of_float8(own: &[Product]) -> Vec<Product> {
    let has_bytes = |halves: &Product| {
        let left = |it: &Product| (it.scope, it.m_size, it.k_size);
        let right = |it: &Product| (it.scope, it.k_size, it.n_size);
        own.iter().any(|it| it.a_type == Component::UINT8 && left(it) == left(halves))
            && own.iter().any(|it| it.b_type == Component::UINT8 && right(it) == right(halves))
    };
    let pairs = [[E4M3, E4M3], [E5M2, E5M2], [E4M3, E5M2], [E5M2, E4M3]];
    (own.iter().filter(|it| [it.a_type, it.b_type] == [Component::FLOAT16; 2] && has_bytes(it)))
        .flat_map(|&halves| pairs.map(|[a_type, b_type]| Product { a_type, b_type, ..halves }))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn product(factor: Component, [m_size, n_size, k_size]: [u32; 3]) -> Product {
        let (a_type, b_type, scope) = (factor, factor, vk::ScopeKHR::SUBGROUP);
        Product { m_size, n_size, k_size, a_type, b_type, scope, ..Default::default() }
    }

    #[test]
    fn a_shape_needs_bytes_for_both_factors() {
        let halves =
            [[16, 16, 16], [16, 8, 16], [16, 8, 8]].map(|it| product(Component::FLOAT16, it));
        let offered = |bytes: &[Product]| -> Vec<[u32; 3]> {
            let derived = of_float8(&[&halves, bytes].concat());
            let same = derived.iter().filter(|it| [it.a_type, it.b_type] == [E4M3; 2]);
            same.map(|it| [it.m_size, it.n_size, it.k_size]).collect()
        };
        assert_eq!(offered(&[product(Component::UINT8, [16, 16, 16])]), [[16, 16, 16]]);
        assert!(offered(&[product(Component::UINT8, [16, 16, 32])]).is_empty());
        assert!(offered(&[product(Component::SINT8, [16, 16, 16])]).is_empty());
        assert!(
            offered(&[product(Component::UINT8, [16; 3]).scope(vk::ScopeKHR::WORKGROUP)])
                .is_empty()
        );
        let apart = [[16, 32, 16], [32, 8, 16]].map(|it| product(Component::UINT8, it));
        assert_eq!(offered(&apart), [[16, 8, 16]]);
    }
}
