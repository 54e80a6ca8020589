//! Which products of 8-bit float matrices the driver's own matrices can stand in for.

use ash::vk::{self, ComponentTypeKHR as Component};
use spirv::Capability;

use crate::vulkan::needs;
use crate::vulkan::newer::{
    COMPONENT_TYPE_FLOAT8_E4M3_EXT as E4M3, COMPONENT_TYPE_FLOAT8_E5M2_EXT as E5M2,
};
use crate::vulkan::physical::Physical;

type Product = vk::CooperativeMatrixPropertiesKHR<'static>;

/// What lowered matrices need, since they are multiplied as halves.
pub(super) const NEEDS: &[Capability] = &[Capability::Float16];

pub(super) fn float8_products(physical: &Physical) -> Vec<Product> {
    let has_halves = needs::lacking(NEEDS, physical).is_empty();
    if has_halves { derive(&physical.matrix_products()) } else { Vec::new() }
}

/// A factor is held as bytes and multiplied as halves, so its shape must exist in both types.
fn derive(own: &[Product]) -> Vec<Product> {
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
            let derived = derive(&[&halves, bytes].concat());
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
