<?php

declare(strict_types=1);

namespace Polybolt\Internal;

/**
 * This exception is thrown for a value that cannot be sent. Its message is a noun phrase, with which the caller
 * completes the sentence 'field "x" holds ...'.
 */
final class BadValue extends \DomainException
{
}
