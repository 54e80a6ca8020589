// Adreno misreads the attachment while the shader has any specialization constant.
//! constants 0=3
#version 450
layout(location = 0) out vec4 colour;
layout(constant_id = 0) const int GAIN = 1;
layout(input_attachment_index = 0, binding = 3) uniform subpassInput scene;
void main() { colour = subpassLoad(scene) * float(GAIN); }

// Changes
// - OpDecorate %GAIN SpecId 0
// - %GAIN = OpSpecConstant %int 1
// + %GAIN = OpConstant %int 3
