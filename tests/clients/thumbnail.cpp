// Makes a thumbnail with Magick++. usage: thumbnail INPUT OUTPUT
#include <Magick++.h>

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    Magick::InitializeMagick(argv[0]);
    Magick::Image image(argv[1]);
    image.autoOrient();
    image.resize("1024x1024");
    image.unsharpmask(0, 1, 1, 0.05);
    image.quality(82);
    image.write(argv[2]);
}
