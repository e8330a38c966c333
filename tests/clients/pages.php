<?php
// Makes a few large images in turn. Prints the hash of each, and whether huge pages have been asked for.
foreach (['red-blue', 'white-green', 'black-yellow'] as $colours) {
    $image = new Imagick();
    $image->newPseudoImage(1200, 1000, "gradient:$colours");
    $image->flipImage();
    $pages = preg_match('/VmFlags:.* hg/', file_get_contents('/proc/self/smaps')) ? 'huge' : 'small';
    echo $image->getImageSignature(), " $pages\n";
    $image->clear();
}
