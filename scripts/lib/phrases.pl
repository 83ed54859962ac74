# The work that scripts/run profiles by default: counts the phrases of the files named, shortest
# first, for about two seconds of CPU time.
use strict;
use warnings;

my @words = map { split ' ' } <>;
die "phrases.pl: no words to count\n" unless @words;

my ($phrases, $repeated) = (0, 0);
for (my $round = 0; (times)[0] < 2; $round++) {
    my $last = $round % 8;
    my %count;
    $count{ lc join ' ', @words[ $_ .. $_ + $last ] }++ for 0 .. $#words - $last;
    $phrases  += keys %count;
    $repeated += grep { $_ > 1 } values %count;
}
print "Counted $phrases phrases, of which $repeated were repeated.\n";
