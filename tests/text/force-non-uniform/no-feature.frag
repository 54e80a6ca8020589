//! without features
//! refused it needs the device's feature
#version 450
layout(location = 1) in vec4 place;
layout(location = 0) out vec4 colour;
layout(set = 1, binding = 3) uniform sampler2D textures[4];
void main() { colour = texture(textures[int(place.x)], place.xy); }
