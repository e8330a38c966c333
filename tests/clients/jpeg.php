<?php
// Prints the hash of a JPEG's pixels, and that of the file that is written of them. usage: php jpeg.php FILE
$image = new Imagick();
$image->readImageBlob(file_get_contents($argv[1]));
echo $image->getImageSignature(), ' ', md5($image->getImageBlob()), "\n";
