package dev.singleinstance.internal.lease;

import static org.assertj.core.api.Assertions.assertThat;

import dev.singleinstance.internal.store.RefusedException;
import dev.singleinstance.testing.ManualTime;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@ExtendWith(OutputCaptureExtension.class)
class OutageLogTest {

    private final ManualTime time = new ManualTime();
    private final OutageLog outages = new OutageLog(time);

    @Test
    void aStoreAtItsLimitDoesNotFillTheLog(CapturedOutput output) {
        for (int second = 0; second < 120; second++) {
            var unused = outages.failed("write", "a", new RefusedException("OOM"), outages.recoveries());
            time.advance(500);
            outages.answered("write", "a", true);
            time.advance(500);
        }
        assertThat(output.getAll().lines())
                .filteredOn(line -> line.contains("is failing"))
                .hasSize(4);

        time.advance(60_000);
        outages.answered("write", "a", true);
        time.advance(0);

        assertThat(output.getAll().lines())
                .filteredOn(line -> line.contains("has recovered"))
                .hasSize(4);
    }
}
