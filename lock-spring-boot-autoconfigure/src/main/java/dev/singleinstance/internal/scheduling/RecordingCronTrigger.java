package dev.singleinstance.internal.scheduling;

import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.TriggerContext;
import org.springframework.scheduling.support.CronTrigger;

/** A {@link RecordingTrigger} for a cron. It is a {@code CronTrigger} itself, as Spring's task and endpoint expect. */
final class RecordingCronTrigger extends CronTrigger implements TickSource {

    final CalendarTrigger cron;
    final RecordingTrigger recording;

    RecordingCronTrigger(CalendarTrigger cron) {
        super(cron.expression());
        this.cron = cron;
        this.recording = new RecordingTrigger(cron);
    }

    @Override
    public @Nullable Instant nextExecution(TriggerContext context) {
        return recording.nextExecution(context);
    }

    @Override
    public Instant take() {
        return recording.take();
    }
}
