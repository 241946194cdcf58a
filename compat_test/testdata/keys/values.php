<?php
// Prints a body with the forms that serialize() has. Each reference comes after
// values that PHP numbers in a way of their own.

error_reporting(E_ALL & ~E_DEPRECATED); // Serializable is deprecated

enum Plan
{
    case Free;
}

class Base
{
    private string $name = 'parent';
    private int $inherited = 3;
}

final class Child extends Base
{
    private string $name = 'child';
}

final class Wrapper implements Serializable
{
    public function __construct(private mixed $value)
    {
    }

    public function serialize(): string
    {
        return serialize($this->value);
    }

    public function unserialize(string $data): void
    {
    }
}

[$first, $second, $third] = [(object) ['id' => 1], (object) ['id' => 2], (object) ['id' => 3]];
$shared = 'shared';
echo json_encode(['v' => serialize([
    'text' => "Zoë 🙂\";}\0\\",
    'floats' => [1.0, -1.5e-30, INF, NAN],
    'child' => new Child(),
    'plan' => Plan::Free, 'samePlan' => Plan::Free,
    'first' => $first, 'sameFirst' => $first,
    'shared' => &$shared, 'sameShared' => &$shared,
    'wrapper' => new Wrapper(['second' => $second, 'first' => $first]), 'sameSecond' => $second,
    'third' => $third, 'sameThird' => $third,
])]);
