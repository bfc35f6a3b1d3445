package com.example.released;

import static java.util.stream.Collectors.toMap;

import dev.singleinstance.JobSchedule;
import dev.singleinstance.JobScheduler;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Map;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** Schedules keys on request. A schedule is written as "cron zone expression", "every period" or "once instant". */
@RestController
class KeyController {

    private final JobScheduler scheduler;

    KeyController(JobScheduler scheduler) {
        this.scheduler = scheduler;
    }

    @PostMapping("/keys/{job}")
    void schedule(@PathVariable String job, @RequestBody Map<String, String> schedules) {
        schedules.forEach((key, schedule) -> scheduler.schedule(job, key, parse(schedule)));
    }

    @PostMapping("/keys/{job}/unschedule")
    boolean unschedule(@PathVariable String job, @RequestBody Map<String, String> body) {
        return scheduler.unschedule(job, body.get("key"));
    }

    @GetMapping("/keys/{job}")
    Map<String, String> schedules(@PathVariable String job) {
        return scheduler
                .keys(job)
                .collect(toMap(
                        key -> key, key -> format(scheduler.scheduleOf(job, key).orElseThrow())));
    }

    private static JobSchedule parse(String schedule) {
        String[] words = schedule.split(" ", 3);
        return switch (words[0]) {
            case "cron" -> JobSchedule.cron(words[2], ZoneId.of(words[1]));
            case "every" -> JobSchedule.every(Duration.parse(words[1]));
            default -> JobSchedule.once(Instant.parse(words[1]));
        };
    }

    private static String format(JobSchedule schedule) {
        return schedule.expression()
                .map(expression -> "cron " + schedule.zone().orElseThrow() + " " + expression)
                .or(() -> schedule.period().map(period -> "every " + period))
                .orElseGet(() -> "once " + schedule.at().orElseThrow());
    }
}
