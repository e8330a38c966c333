<?php
// Prints the hash of a file's pixels, and that of the file that is written of them. usage: php codec.php FILE
$image = new Imagick();
$image->readImageBlob(file_get_contents($argv[1]));
$image->setOption('png:exclude-chunks', 'date,time');
echo $image->getImageSignature(), ' ', md5($image->getImageBlob()), "\n";
