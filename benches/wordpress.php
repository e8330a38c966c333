<?php
// What WordPress does with an uploaded photo: seven JPEGs, written into the folder OUT. It prints the milliseconds.

function shrink(Imagick $image, int $width, int $height): Imagick
{
    if (($width / $image->getImageWidth()) * ($height / $image->getImageHeight()) < 0.111) {
        $image->sampleImage(5 * $width, 5 * $height);
    }
    $image->setOption('filter:support', '2.0');
    $image->resizeImage($width, $height, Imagick::FILTER_TRIANGLE, 1);
    $image->unsharpMaskImage(0.25, 0.25, 8, 0.065);
    if (!$image->getImageAlphaChannel()) {
        $image->setImageAlphaChannel(Imagick::ALPHACHANNEL_OPAQUE);
    }
    return $image;
}

function turn(Imagick $image): Imagick
{
    $image->rotateImage(new ImagickPixel('none'), 90);
    $image->setImageOrientation(Imagick::ORIENTATION_TOPLEFT);
    return $image;
}

function save(Imagick $image, string $name): void
{
    $image->setImageCompressionQuality(82);
    $image->writeImage("{$_SERVER['OUT']}/$name.jpg");
    $image->clear();
}

$start = hrtime(true);
save(turn(shrink(new Imagick($_SERVER['IMAGE']), 2560, 1920)), 'scaled');
$photo = turn(new Imagick($_SERVER['IMAGE']));
foreach ([[225, 300], [768, 1024], [768, 1024], [1152, 1536], [1536, 2048]] as $number => [$width, $height]) {
    save(shrink($photo->getImage(), $width, $height), "size-$number");
}
$side = $photo->getImageWidth();
$photo->cropImage($side, $side, 0, intdiv($photo->getImageHeight() - $side, 2));
$photo->setImagePage($side, $side, 0, 0);
save(shrink($photo, 150, 150), 'square');
echo (hrtime(true) - $start) / 1e6, "\n";
