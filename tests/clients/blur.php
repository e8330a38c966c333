<?php
// Prints the hash of an image after a blur and a resize. usage: php blur.php IMAGE
$image = new Imagick($argv[1]);
$image->blurImage(0, 3);
$image->resizeImage(120, 100, Imagick::FILTER_LANCZOS, 1);
echo Imagick::getVersion()['versionString'], "\n", $image->getImageSignature(), "\n";
