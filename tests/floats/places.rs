//! Small floats wherever a value may stand.

use ash::vk;
use vkmend_gpu::Device;
use vkmend_testbed::{Driver, Tools, guest, need};

use crate::reference::Number::*;
use crate::reference::{Mode, Number};
use crate::{PRELUDE, compute, emulating, lowered, run_each};

fn floats(words: &[u32]) -> Vec<f32> {
    words.iter().map(|&word| f32::from_bits(word)).collect()
}

/// The word that holds these values, from its low end up.
fn packed(number: Number, values: &[f64]) -> u32 {
    let bits = values.iter().map(|&value| number.encode(value, Mode::Nearest).unwrap() as u32);
    bits.rfold(0, |word, bits| word << number.bits() | bits)
}

/// Beside functions and vectors of the integer types, which the small floats' come to equal.
const EVERYWHERE: &str = "
    layout(local_size_x = 1) in;
    struct Mixed { floate4m3_t a; floate5m2_t b[3]; bf16vec2 c; };
    layout(binding = 0) buffer B { Mixed given; Mixed copy; u8vec4 bytes; float results[8]; };
    shared fe4m3vec4 common_value;
    floate5m2_t private_value = floate5m2_t(-0.75);
    const bfloat16_t table[2] = { bfloat16_t(1.5), bfloat16_t(-300.0) };

    floate4m3_t second(fe4m3vec2 v) { return v.y; }
    floate5m2_t second(fe5m2vec2 v) { return v.y; }
    uint8_t second(u8vec2 v) { return v.y; }
    uint16_t second(u16vec2 v) { return v.y; }
    void second(bf16vec2 v, out bfloat16_t y) { y = v.y; }

    void main() {
        Mixed local = given;
        copy = local;
        uint one = second(bytes.xy);
        common_value = uintBitsToFloate4m3EXT(bytes).wzyx;
        barrier();
        results[0] = float(second(fe4m3vec2(common_value.x, local.a)));
        results[1] = float(second(fe5m2vec2(private_value, local.b[one])));
        results[2] = float(one == 1 ? private_value : local.b[2]);
        results[3] = float(common_value[one]);
        results[4] = float(table[second(u16vec2(one))]);
        bfloat16_t last = table[0];
        for (uint i = 0; i < one; i++) second(local.c, last);
        results[5] = float(last);
        results[6] = float(dot(local.c, bf16vec2(table[0], last)));
        results[7] = float(floate5m2BitsToUintEXT(local.b[0]));
    }";

#[test]
fn values_move_through_composites_functions_and_memory() {
    let tools = need!(Tools::pinned());
    let first = packed(E4M3, &[-22.0]) | packed(E5M2, &[1.0, 6.0, 7.0]) << 8;
    let given = [first, packed(Bf16, &[3.0, 17.0])];
    let bytes = 0x100 | packed(E4M3, &[0.0, 0.0, 0.8125, 2.0]);
    let buffer = [&given[..], &[0, 0, bytes], &[0; 8]].concat();

    let source = format!("{PRELUDE}{EVERYWHERE}");
    // SPIR-V 1.0, whose buffers are Uniform; 1.3 with phis; 1.6 with debug information.
    let options: [&[&str]; 3] = [&["vulkan1.0"], &["vulkan1.1", "-Os"], &["vulkan1.3", "-gVS"]];
    let jobs = options.map(|options| {
        let code = tools.glslang(&[&["-S", "comp", "--target-env"], options].concat(), &source);
        lowered(&tools, &code);
        (code, buffer.clone())
    });
    for driver in need!(Driver::lavapipes()) {
        for after in emulating(&driver).guest(run_each, jobs.to_vec()).unwrap() {
            assert_eq!(after[2..4], given, "{driver}");
            // The dot product is 293.5, between 292 and 294.
            let expected = [-22.0, 6.0, -0.75, 0.8125, -300.0, 17.0, 294.0, 60.0];
            assert_eq!(floats(&after[5..]), expected, "{driver}");
        }
    }
}

guest! {
    fn compile_each(modules: Vec<Vec<u32>>) {
        let device = Device::first().unwrap();
        modules.iter().for_each(|code| drop(device.module(code).unwrap()));
    }
}

#[test]
fn each_kind_of_buffer_gets_its_capability_and_feature() {
    let tools = need!(Tools::pinned());
    let mut modules = Vec::new();
    for (declaration, capabilities) in [
        (
            "layout(binding = 1) uniform U { T x; };",
            "UniformAndStorageBuffer8BitAccess UniformAndStorageBuffer16BitAccess",
        ),
        ("layout(push_constant) uniform P { T x; };", "StoragePushConstant8 StoragePushConstant16"),
        (
            "#extension GL_EXT_buffer_reference : require
            layout(buffer_reference) buffer R { T value; };
            layout(push_constant) uniform P { R reference; };
            #define x reference.value",
            "StorageBuffer8BitAccess StorageBuffer16BitAccess",
        ),
    ] {
        for (ty, capability) in
            ["floate4m3_t", "bfloat16_t"].into_iter().zip(capabilities.split(' '))
        {
            let source = format!(
                "#define T {ty}\n{declaration}
                layout(binding = 0) buffer B {{ float y; }};
                void main() {{ y = float(x); }}"
            );
            let code = compute(&tools, &source);
            let text = tools.disassemble(&lowered(&tools, &code));
            assert!(text.contains(&format!("OpCapability {capability}\n")), "{text}");
            modules.push(code);
        }
    }
    for driver in need!(Driver::lavapipes()) {
        emulating(&driver).guest(compile_each, modules.clone()).unwrap();
    }
}

guest! {
    /// Runs with an 8-bit, a 16-bit and a 32-bit constant, packed into `data` from the widest down.
    fn run_specialized((code, data): (Vec<u32>, Option<[u32; 2]>)) -> Vec<u32> {
        let device = Device::first().unwrap();
        let entries = [(0, 6, 1), (1, 4, 2), (2, 0, 4)]
            .map(|(constant_id, offset, size)| vk::SpecializationMapEntry { constant_id, offset, size });
        let constants = data.as_ref().map_or_else(Default::default, |data| {
            vk::SpecializationInfo::default().map_entries(&entries).data(bytemuck::cast_slice(data))
        });
        let module = device.module(&code).unwrap();
        let stage = module.stage(vk::ShaderStageFlags::COMPUTE).specialization_info(&constants);
        // SAFETY: the info points to live locals, and only `own` destroys the pipeline.
        let pipeline = unsafe {
            let made = device.raw().create_compute_pipelines(Default::default(), &[device.compute_info(stage)], None);
            device.own(made.unwrap()[0], ash::Device::destroy_pipeline)
        };
        // SAFETY: it computes, with the device's layout.
        unsafe { device.dispatch(&pipeline, &[0; 6], 1) }.unwrap()
    }
}

const SPECIALIZED: &str = r#"
    OpCapability Float8EXT
    OpCapability BFloat16TypeKHR
    OpExtension "SPV_EXT_float8"
    OpExtension "SPV_KHR_bfloat16"
    OpName %wide "wide"
    OpDecorate %byte SpecId 0
    OpDecorate %short SpecId 1
    OpDecorate %word SpecId 2
    %e4m3 = OpTypeFloat 8 Float8E4M3EXT
    %bf16 = OpTypeFloat 16 BFloat16KHR
    %e4m3x2 = OpTypeVector %e4m3 2
    %floatx2 = OpTypeVector %float 2
    %getter = OpTypeFunction %float
    %yes = OpSpecConstantTrue %bool
    %byte = OpSpecConstant %e4m3 1.5
    %short = OpSpecConstant %bf16 -3
    %word = OpSpecConstant %float 17
    %wide = OpSpecConstantOp %float FConvert %byte
    %rounded = OpSpecConstantOp %e4m3 FConvert %word
    %crossed = OpSpecConstantOp %bf16 FConvert %rounded
    %narrowed = OpSpecConstantOp %e4m3 FConvert %short
    %chosen = OpSpecConstantOp %e4m3 Select %yes %byte %byte
    %pair = OpSpecConstantComposite %e4m3x2 %chosen %narrowed
    %swapped = OpSpecConstantOp %e4m3x2 VectorShuffle %pair %pair 1 0
    %wide_pair = OpSpecConstantOp %floatx2 FConvert %swapped
    %first = OpSpecConstantOp %float CompositeExtract %wide_pair 0
    %private = OpVariable %ptr_Private_float Private %first

    %get = OpFunction %float None %getter
    %get_entry = OpLabel
    %sum = OpFAdd %float %wide %word
    OpReturnValue %sum
    OpFunctionEnd

    %local = OpVariable %ptr_Function_bf16 Function %crossed
    %r0 = OpCopyObject %float %wide
    %r1 = OpFunctionCall %float %get
    %loaded = OpLoad %bf16 %local
    %r2 = OpFConvert %float %loaded
    %r3 = OpLoad %float %private
    %r4 = OpCompositeExtract %float %wide_pair 1
    %r5 = OpFConvert %float %short
"#;

#[test]
fn specialization_constants_convert_after_they_are_set() {
    let tools = need!(Tools::pinned());
    let store = |i| format!("%w{i} = OpBitcast %uint %r{i}\nOpStore %word_{i} %w{i}\n");
    let text = SPECIALIZED.to_owned() + &String::from_iter((0..6).map(store));
    let data = [100f32.to_bits(), packed(Bf16, &[19.0]) | packed(E4M3, &[-0.25]) << 16];
    for (minor, data, expected) in [
        (3, None, [1.5, 18.5, 16.0, -3.0, 1.5, -3.0]),
        (5, Some(data), [-0.25, 99.75, 96.0, 20.0, -0.25, 19.0]),
    ] {
        let code = tools.compute_as(minor, &text);
        tools.validate(&code).unwrap();
        lowered(&tools, &code);
        for driver in need!(Driver::lavapipes()) {
            let after = emulating(&driver).guest(run_specialized, (code.clone(), data)).unwrap();
            assert_eq!(floats(&after), expected, "{driver}");
        }
    }
}
