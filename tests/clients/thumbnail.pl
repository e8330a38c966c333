# Makes a thumbnail with PerlMagick. usage: perl thumbnail.pl INPUT OUTPUT
use strict;
use warnings;
use Image::Magick;

sub check { die "$_[0]\n" if "$_[0]" }

my $image = Image::Magick->new;
check $image->Read($ARGV[0]);
check $image->AutoOrient;
check $image->Resize(geometry => '1024x1024');
check $image->UnsharpMask(radius => 0, sigma => 1);
check $image->Write(filename => $ARGV[1], quality => 82);
