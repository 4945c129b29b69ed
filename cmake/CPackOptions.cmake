# CPack reads this as it runs. weftc stands in for the libLLVM that the translator asks for, so the package must not
# depend on it. CPack has no variable for the options of dpkg-shlibdeps.
set(SHLIBDEPS_EXECUTABLE dpkg-shlibdeps -xlibllvm22)
