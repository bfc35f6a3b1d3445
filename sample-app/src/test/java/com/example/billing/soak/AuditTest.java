package com.example.billing.soak;

import static com.example.billing.soak.Books.ACCOUNTS;
import static org.assertj.core.api.Assertions.assertThat;

import com.example.billing.soak.Books.Billed;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Made-up histories of one night, to show that an empty restart excuses only what it took away. */
class AuditTest {

    private static final LocalDate NIGHT = LocalDate.of(2030, 1, 1);
    private static final LocalDate BEFORE = NIGHT.minusDays(1);
    private static final LocalDate AFTER = NIGHT.plusDays(1);
    private static final Billed HALF = new Billed(ACCOUNTS / 2, ACCOUNTS / 2);

    @Test
    void aRestartExcusesTheNightThatItInterrupted() {
        Audit audit = audit(HALF, life(BEFORE, run(NIGHT, "running")), life(AFTER, run(AFTER, "succeeded")));

        assertThat(audit.violations()).isEmpty();
        assertThat(audit.forgotten()).containsExactly(NIGHT);
        assertThat(audit.report()).contains("forgot " + NIGHT + ", with 5000 of 10000 accounts billed");
    }

    @Test
    void nothingExcusesADouble() {
        assertThat(audit(new Billed(5, 6), life(BEFORE, run(NIGHT, "running")), life(AFTER))
                        .violations())
                .containsExactly("Billed twice: " + NIGHT + " has 6 invoices for 5 accounts");
    }

    @Test
    void aNightIsOwedWithoutARestart() {
        assertOwed(life(BEFORE, run(NIGHT, "abandoned")));
    }

    @Test
    void aNightIsOwedIfItWasWrittenBack() {
        assertOwed(life(BEFORE, run(NIGHT, "running")), life(AFTER, run(NIGHT, "lost")));
    }

    @Test
    void aNightIsOwedIfItHadSucceededOrBeenPassedOver() {
        assertOwed(life(BEFORE, run(NIGHT, "succeeded")), life(AFTER));
        assertOwed(life(BEFORE, run(AFTER, "running"), run(NIGHT, "failed")), life(AFTER));
    }

    @Test
    void aNightIsOwedIfItCameDueOnceThereWasARecordAgain() {
        assertOwed(life(BEFORE), life(BEFORE));
    }

    private static void assertOwed(Life... lives) {
        assertThat(audit(HALF, lives).violations()).singleElement().asString().startsWith("Still owed: " + NIGHT);
    }

    private static Audit audit(Billed billed, Life... lives) {
        return new Audit(List.of(NIGHT), Map.of(NIGHT, billed), List.of(lives));
    }

    private static Life life(LocalDate firstRecord, Run... runs) {
        return new Life().saw(Nights.tickOf(firstRecord), List.of(runs));
    }

    private static Run run(LocalDate night, String outcome) {
        return new Run(night + outcome, night, "a01", outcome);
    }
}
