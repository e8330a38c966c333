<?php
// A page that blurs the file named by IMAGE. It prints the result's hash, and whether this process has loaded a driver.
$image = new Imagick($_SERVER['IMAGE']);
$image->sampleImage(1200, 900);
$image->blurImage(0, 10);
$driver = str_contains(file_get_contents('/proc/self/maps'), 'libOpenCL') ? 'with' : 'without';
echo $image->getImageSignature(), " $driver OpenCL\n";
