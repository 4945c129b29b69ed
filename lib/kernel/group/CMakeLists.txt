weft_add_builtins(sub_group sub_group.cl)
weft_add_builtins_by_type(sub_group_exchange ${integers} ${reals})
weft_add_builtins_by_type(sub_group_arithmetic ${integers} ${reals})
weft_add_builtins_by_type(work_group ${integers} ${reals})
