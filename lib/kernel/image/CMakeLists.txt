# weft_add_image_builtins(<image type> <compiler flag>...)
# The flags describe the type; see image.cl.
function(weft_add_image_builtins type)
  weft_add_builtins(${type} image.cl -DIMAGE=${type}_t ${ARGN})
endfunction()

weft_add_image_builtins(image1d -DAXES=1)
weft_add_image_builtins(image1d_array -DAXES=1 -DIS_ARRAY)
weft_add_image_builtins(image1d_buffer -DAXES=1 -DIS_BUFFER)
weft_add_image_builtins(image2d -DAXES=2)
weft_add_image_builtins(image2d_array -DAXES=2 -DIS_ARRAY)
weft_add_image_builtins(image2d_depth -DAXES=2 -DIS_DEPTH)
weft_add_image_builtins(image2d_array_depth -DAXES=2 -DIS_ARRAY -DIS_DEPTH)
weft_add_image_builtins(image3d -DAXES=3)
