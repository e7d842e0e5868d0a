// What the renderer draws, read back from its PNG.
#include <common/display.h>

#include <criterion/criterion.h>
#include <png.h>
#include <string.h>

TestSuite(picture, .timeout = 120);

// The scenes keep clear of the status panel, at the top left.
enum { WIDTH = 800, HEIGHT = 200, MIDDLE_X = WIDTH / 2, MIDDLE_Y = HEIGHT / 2 };
enum { RED, GREEN, BLUE, NOTHING };

static const view_colour red = 0xff0000ff, green = 0x00ff00ff, blue = 0x0000ffff,
                         black = 0x000000ff;
static uint8_t pixels[HEIGHT][WIDTH][3];

// Mesa keeps memory that it never frees, and is unloaded before the leak check could name it.
__attribute__((weak)) void __lsan_disable(void);

static void draw(view *scene) {
    if (__lsan_disable) __lsan_disable();
    char reason[DISPLAY_REASON];
    display *d = display_open(&(display_desc){.width = WIDTH, .height = HEIGHT}, reason);
    if (!d && strstr(reason, "no OpenGL")) cr_skip_test("%s", reason);
    cr_assert(d, "%s", reason);
    FILE *file = tmpfile();
    cr_assert(display_write_png(d, scene, &(status){.name = "test"}, file));
    display_close(d);
    view_release(scene);

    rewind(file);
    png_image image = {.version = PNG_IMAGE_VERSION};
    cr_assert(png_image_begin_read_from_stdio(&image, file));
    cr_assert(image.width == WIDTH && image.height == HEIGHT && image.format == PNG_FORMAT_RGB);
    cr_assert(png_image_finish_read(&image, NULL, pixels, 0, NULL));
    fclose(file);
}

/// The primary that leads, this many pixels to the right of the middle and above it.
static int seen(int right, int up) {
    const uint8_t *p = pixels[MIDDLE_Y - up][MIDDLE_X + right];
    for (int c = RED; c <= BLUE; c++)
        if (p[c] > p[(c + 1) % 3] + 40 && p[c] > p[(c + 2) % 3] + 40) return c;
    return NOTHING;
}

Test(picture, flat_shapes_land_where_their_coordinates_say_and_cover_earlier_ones) {
    view scene = {0};
    // Ten pixels to the unit.
    view_set_camera(&scene,
                    &(view_camera){.flat = true, .radius = 10, .sky = black, .ground = black});
    view_colour *cells = view_cells(&scene, 20, -2, 2, 2, 2);
    memcpy(cells, (view_colour[]){red, green, blue, black}, 4 * sizeof *cells);
    view_rect(&scene, 0, 5, 8, 4, red);
    view_disc(&scene, 0, 5, 1, green);
    view_ring(&scene, 0, -5, 3, 1, blue);
    view_sector(&scene, 10, 0, 0, 1, 5, 0.5f, green);
    draw(&scene);

    cr_assert(seen(0, 50) == GREEN && seen(35, 50) == RED && seen(45, 50) == NOTHING);
    cr_assert(seen(30, -50) == BLUE && seen(0, -50) == NOTHING);
    cr_assert(seen(100, 40) == GREEN && seen(130, 30) == NOTHING && seen(100, -40) == NOTHING);
    cr_assert(seen(210, -10) == RED && seen(230, -10) == GREEN && seen(210, 10) == BLUE);
}

Test(picture, near_solids_hide_far_ones_and_fish_lie_along_their_heading) {
    view scene = {0};
    // Seen from +z, at ten pixels to the unit where z is zero.
    view_set_camera(&scene, &(view_camera){.radius = 10, .sky = black, .ground = black});
    *view_solids(&scene, VIEW_CUBE, 1) = (view_solid){{0, 0, 5}, {0}, 2, red};
    *view_solids(&scene, VIEW_SPHERE, 1) = (view_solid){{0, 0, 0}, {0}, 8, green};
    *view_solids(&scene, VIEW_FISH, 1) = (view_solid){{15, 0, 0}, {1, 0, 0}, 10, blue};
    draw(&scene);

    cr_assert(seen(0, 0) == RED && seen(0, 30) == GREEN && seen(0, 50) == NOTHING);
    // It is deepest just behind its head, and narrowest before its tail.
    cr_assert(seen(170, 9) == BLUE && seen(125, 9) == NOTHING && seen(150, 30) == NOTHING);
}
