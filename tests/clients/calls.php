<?php
// Makes as many tiny calls as each line of its input says, and then prints a line.
// "fork" has a child make one and exit, and "write" encodes the image.
$image = new Imagick();
$image->newImage(8, 8, 'red');
while ($line = fgets(STDIN)) {
    if ($line === "fork\n") {
        if (pcntl_fork() === 0) {
            $image->flipImage();
            exit;
        }
        pcntl_wait($status);
    }
    if ($line === "write\n") {
        $image->setImageFormat('jpeg');
        $image->getImageBlob();
    }
    for ($i = 0; $i < (int) $line; $i++) {
        $image->flopImage();
    }
    echo "done\n";
}
