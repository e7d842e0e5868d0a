// The scaling benchmark's formats, on made-up measurements whose ratios are round numbers.
#include "scaling/scaling.h"

#include <criterion/criterion.h>
#include <string.h>

TestSuite(scaling, .timeout = 30);

static const scaling_curve curve = {.sample = "boids",
                                    .count = 500,
                                    .cores = 2,
                                    .points = {{1, 8, 1}, {2, 5, 2}, {4, 16, 3.5}},
                                    .point_count = 3,
                                    .forecasts = {2, 3.5, 4, 8, 8, 16},
                                    .serial_fraction = 0.0125,
                                    .limit = "cells",
                                    .side_by_side_ms = 9};

static const char *written(scaling_write_fn *write) {
    static char text[16384];
    FILE *out = fmemopen(text, sizeof text, "w");
    write(out, &curve, 1);
    fclose(out);
    return text;
}

static void expect_part(const char *text, const char *part) {
    cr_assert(strstr(text, part), "\"%s\" is not in:\n%s", part, text);
}

Test(scaling, the_table_gives_the_error_of_a_prediction_unless_threads_share_cores) {
    const char *text = written(scaling_write_table);
    expect_part(text,
                "sample        count threads   frame ms speed-up efficiency  predicted  error\n"
                "boids           500       1      8.000     1.00       100%\n"
                "boids           500       2      5.000     1.60        80%       2.00   +25%\n"
                "boids           500       4     16.000     0.50        12%  oversubscribed\n");
    expect_part(
        text, "boids                9.000            1.78                90%              +11%\n");
    expect_part(text, "A prediction, not a measurement");
    expect_part(
        text, "sample          2      4      8     16     32     64  serial fraction  limited by\n"
              "boids        2.00   3.50   4.00   8.00   8.00  16.00            1.25%  cells\n");
}

Test(scaling, csv_has_a_header_and_a_row_for_each_thread_count) {
    cr_assert_str_eq(
        written(scaling_write_csv),
        "sample,count,threads,frame_ms,speedup,efficiency,oversubscribed,"
        "predicted_speedup,prediction_error,serial_fraction,side_by_side_ms,side_by_side_"
        "throughput,side_by_side_error\n"
        "boids,500,1,8.000000,1.000,1.000,false,1.000,0.000,0.01250,,,\n"
        "boids,500,2,5.000000,1.600,0.800,false,2.000,0.250,0.01250,9.000000,0.900,0.111\n"
        "boids,500,4,16.000000,0.500,0.125,true,3.500,,0.01250,,,\n");
}

Test(scaling, json_has_an_object_a_line_with_null_for_an_error_that_does_not_apply) {
    expect_part(written(scaling_write_json),
                "\"prediction_error\":0.250,\"serial_fraction\":0.01250,\"side_by_side_ms\":9."
                "000000,\"side_by_side_throughput\":0.900,\"side_by_side_error\":0.111}\n"
                "{\"sample\":\"boids\",\"count\":500,\"threads\":4,\"frame_ms\":16.000000,"
                "\"speedup\":0.500,\"efficiency\":0.125,\"oversubscribed\":true,"
                "\"predicted_speedup\":3.500,\"prediction_error\":null,"
                "\"serial_fraction\":0.01250,\"side_by_side_ms\":null,");
}

/// The plot is 240 square from (52, 44): six doublings across, and seven up from a half.
Test(scaling, the_chart_places_its_curves_on_axes_that_reach_down_to_a_slow_down) {
    const char *text = written(scaling_write_svg);
    expect_part(text, "<line x1=\"52.0\" y1=\"249.7\" x2=\"292.0\" y2=\"44.0\"");
    expect_part(text, " 172.0,181.1 212.0,146.9 252.0,146.9 292.0,112.6\"");
    expect_part(text, "points=\" 52.0,249.7 92.0,226.5\"");
    expect_part(text, "<circle cx=\"92.0\" cy=\"226.5\" r=\"4\" fill=\"#0969da\"");
    expect_part(text, "<circle cx=\"132.0\" cy=\"284.0\" r=\"4\" fill=\"#ffffff\"");
}
