weft_test(support-test LABEL api SOURCES support_test.cpp LIBRARIES weft-support)
