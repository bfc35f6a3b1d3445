package dev.singleinstance.internal.store.redis;

import io.lettuce.core.codec.StringCodec;
import io.lettuce.core.output.CommandOutput;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A reply of any shape, flattened to text. A nil adds nothing. */
record Reply(List<String> values) {

    Optional<String> text() {
        return values.isEmpty() ? Optional.empty() : Optional.of(values.get(0));
    }

    long number() {
        return Long.parseLong(values.get(0));
    }

    /** Whether a conditional command took effect: {@code OK} or 1, and not nil or 0. */
    boolean applied() {
        return !values.isEmpty() && !values.get(0).equals("0");
    }

    static final class Output extends CommandOutput<String, String, Reply> {

        Output() {
            super(StringCodec.UTF8, new Reply(new ArrayList<>(1)));
        }

        @Override
        public void set(@Nullable ByteBuffer bytes) {
            if (bytes != null) {
                output.values().add(codec.decodeValue(bytes));
            }
        }

        @Override
        public void set(long integer) {
            output.values().add(Long.toString(integer));
        }
    }
}
