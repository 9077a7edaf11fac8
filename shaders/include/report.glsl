// Tells the host of a fault in the data. Define REPORT_BINDING, then include this.
// The buffer is host memory, so it is written only on a fault. Of several threads' values, any one may be left.
layout(binding = REPORT_BINDING) writeonly buffer Report {
    uint failed;
    int value;
} report;

void reportFault(int value) {
    report.failed = 1;
    report.value = value;
}
