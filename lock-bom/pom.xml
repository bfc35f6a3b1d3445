<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <!-- No parent, whose Boot version would otherwise come with it. -->
  <groupId>dev.singleinstance</groupId>
  <artifactId>lock-bom</artifactId>
  <version>0.3.0</version>
  <packaging>pom</packaging>
  <description>One version for all artifacts of the starter, and for nothing else</description>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>dev.singleinstance</groupId>
        <artifactId>lock-core</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.singleinstance</groupId>
        <artifactId>lock-store-redis</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.singleinstance</groupId>
        <artifactId>lock-store-jdbc</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.singleinstance</groupId>
        <artifactId>lock-store-etcd</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.singleinstance</groupId>
        <artifactId>lock-store-contract</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.singleinstance</groupId>
        <artifactId>lock-spring-boot-autoconfigure</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.singleinstance</groupId>
        <artifactId>lock-spring-boot-starter</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.singleinstance</groupId>
        <artifactId>lock-spring-boot-starter-jdbc</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.singleinstance</groupId>
        <artifactId>lock-spring-boot-starter-mongodb</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.singleinstance</groupId>
        <artifactId>lock-spring-boot-starter-test</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-clean-plugin</artifactId>
        <version>3.5.0</version>
      </plugin>
      <plugin>
        <artifactId>maven-install-plugin</artifactId>
        <version>3.2.0</version>
      </plugin>
      <!-- It has nothing to format, but "mvn spotless:apply" asks every module. -->
      <plugin>
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
        <version>3.11.0</version>
      </plugin>
    </plugins>
  </build>
</project>
