<?php
// Makes as many tiny calls as each line of its input says, and then prints a line. "fork" has a child make one and exit.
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
    for ($i = 0; $i < (int) $line; $i++) {
        $image->flopImage();
    }
    echo "done\n";
}
