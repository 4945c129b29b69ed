// The shaders take their arguments as push constants, in the order of the kernel's, and their sizes as Weft's do.
#extension GL_EXT_buffer_reference : require

layout(local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;

layout(buffer_reference, buffer_reference_align = 4) buffer Floats { float at[]; };
layout(buffer_reference, buffer_reference_align = 4) buffer Ints { int at[]; };
layout(buffer_reference, buffer_reference_align = 16) buffer Vectors { vec4 at[]; };
